"""Loads the settings. The environment overrides the settings file, and an evaluation's spec overrides both."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from phasegate.core.errors import InvalidInput
from phasegate.core.text import MAX_NAME, redact
from phasegate.hosts.settings_file import read_yaml
from phasegate.hosts.settings_keys import tidy
from phasegate.hosts.shipped import SHIPPED, WorkflowSettings

DEFAULT_FILE = Path("phasegate.yaml")

Layer = dict[str, Any]


def _not_a_flag(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("write a number")
    return value


def _as_urls(value: object) -> object:
    return value.split() if isinstance(value, str) else value


Number = Annotated[float, BeforeValidator(_not_a_flag), Field(allow_inf_nan=False)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, hide_input_in_errors=True)


class PriceSettings(Section):
    """US dollars for a million tokens."""

    input: Number = Field(ge=0)
    output: Number = Field(ge=0)


class ModelSettings(Section):
    name: str | None = Field(default=None, max_length=MAX_NAME)
    mode: Literal["tools", "schema", "guided"] = "tools"
    api: Literal["chat", "responses"] | None = None
    reasoning_effort: str | None = Field(default=None, pattern=r"^[a-z]{1,20}$")
    temperature: Number | None = Field(default=None, ge=0, le=2)
    price: PriceSettings | None = None
    stream: bool = False


class EngineSettings(Section):
    db: str = Field(default="sqlite:///phasegate.db", repr=False)
    # Pydantic's models already have a method called `schema`.
    db_schema: str | None = Field(default=None, alias="schema")
    app: str | None = None
    lease_seconds: Number = Field(default=15, ge=0.1, le=86_400)
    pool_size: Annotated[int, BeforeValidator(_not_a_flag)] = Field(default=10, ge=1, le=1_000)
    model: ModelSettings = ModelSettings()
    notify: Annotated[list[str], BeforeValidator(_as_urls)] = Field(default=[], repr=False)
    notify_link: str | None = None


class Settings(WorkflowSettings, EngineSettings):
    """All of the settings: the engine's own, followed by a section for each shipped workflow."""


def load_settings(
    config_path: str | Path | None = None, spec: str | Path | Mapping[str, Any] | None = None
) -> Settings:
    """Read `config_path`, or else phasegate.yaml if there is one. `spec` is another settings file, or its content."""
    if config_path is None and DEFAULT_FILE.exists():
        config_path = DEFAULT_FILE
    layers = [] if config_path is None else [(str(config_path), _from_file(Path(config_path)))]
    layers.append(("The environment", _from_environment()))
    if isinstance(spec, Mapping):
        layers.append(("The spec", _checked("The spec", spec)))
    elif spec is not None:
        layers.append((str(spec), _from_file(Path(spec))))
    settings, merged = Settings(), Layer()
    for source, layer in layers:  # Validate after each layer, so that an error names the source that caused it.
        if layer:
            merged = _merge(merged, layer)
            settings = _validate(source, merged)
    return settings


def variable(name: str) -> str | None:
    """Read an environment variable. An empty one counts as unset."""
    return os.environ.get(name, "").strip() or None


def _from_environment() -> Layer:
    layer: Layer = {key: variable(f"PHASEGATE_{key.upper()}") for key in ("db", "app", "notify", "notify_link")}
    if name := variable("PHASEGATE_MODEL"):
        layer["model"] = {"name": name}
    return {key: value for key, value in layer.items() if value is not None}


def _from_file(path: Path) -> Layer:
    path = Path(os.path.expanduser(path))  # noqa: PTH111 - Path's own raises for an unknown user
    content = read_yaml(path)
    layer = _checked(str(path), {} if content is None else content)
    _anchor_paths(layer, path.absolute().parent)
    return layer


def _checked(source: str, content: object) -> Layer:
    if not isinstance(content, Mapping):
        raise InvalidInput(f"{source} must hold `key: value` lines, such as `lease_seconds: 15`.")
    try:
        return Layer(tidy(content, Settings))
    except ValueError as error:
        raise InvalidInput(redact(f"{source}: {error}")) from None


def _anchor_paths(layer: Layer, folder: Path) -> None:
    """Resolve relative paths against the settings file's folder, so that they work from any working folder."""

    def anchored(path: str) -> str:
        return str(folder / os.path.expanduser(path))  # noqa: PTH111

    def anchor(section: object, key: str) -> None:
        if isinstance(section, dict) and isinstance(section.get(key), str) and section[key]:
            section[key] = anchored(section[key])

    for name, shipped in SHIPPED.items():
        for section, key in shipped.file_settings(layer.get(name)):
            anchor(section, key)
    if found := re.fullmatch(r"(sqlite(?:\+\w+)?:///)(?!:memory:|/)(.+)", str(layer.get("db")).strip()):
        escaped = str(folder).replace("%", "%25").replace("?", "%3F")
        layer["db"] = found[1] + str(Path(escaped) / found[2])


def _merge(under: Layer, over: Layer) -> Layer:
    """Merge sections key by key. A list in `over` replaces the one in `under`."""
    merged = dict(under)
    for key, value in over.items():
        both = isinstance(value, dict) and isinstance(under.get(key), dict)
        merged[key] = _merge(under[key], value) if both else value
    return merged


def _validate(source: str, data: Layer) -> Settings:
    try:
        return Settings.model_validate(data)
    except ValidationError as error:
        faults = error.errors(include_url=False, include_input=False)[:5]
        raise InvalidInput(redact(f"{source}: " + " ".join(map(_fault, faults)))) from None
    except InvalidInput as error:
        raise InvalidInput(f"{source}: {error}") from None


def _fault(fault: Mapping[str, Any]) -> str:
    match fault["type"]:
        case "model_type" | "dict_type" | "dataclass_type":
            rule = "should be a section, with `key: value` lines indented under it"
        case "list_type" | "tuple_type":
            rule = "should be a list, with `- ` before each item"
        case "missing":
            rule = "is missing"
        case _ if fault["msg"].startswith(("Input should", "String should")):
            rule = fault["msg"].partition(" ")[2]
        case _:
            rule = f"is not valid: {fault['msg'].removeprefix('Value error, ')}"
    return f"`{'.'.join(map(str, fault['loc']))}` {rule.rstrip('.')}."
