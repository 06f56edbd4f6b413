"""Checks the keys in a settings file against the settings model, and suggests corrections for unknown ones."""

from collections.abc import Iterator, Mapping
from dataclasses import is_dataclass
from difflib import get_close_matches
from types import NoneType
from typing import Any, get_args, get_type_hints

from pydantic import BaseModel

from phasegate.core.text import is_sendable, listed


def tidy(data: Any, annotation: Any, *, root: Any = None, at: str = "") -> Any:
    """Return the data without its empty sections. An unknown key raises ValueError, which suggests the right one."""
    root, keys = root or annotation, _keys(annotation)
    if keys and isinstance(data, list):
        return [tidy(item, annotation, root=root, at=f"{at[:-1]}.{place}.") for place, item in enumerate(data)]
    if isinstance(data, str) and not is_sendable(data):
        raise ValueError(f"`{at[:-1]}` holds a NUL or half of a character. Remove it.")
    if not keys or not isinstance(data, Mapping):
        return data
    for key in data:
        if key not in keys:
            raise ValueError(f"`{at}{str(key)[:80]}` is not a setting. {_suggest(str(key)[:80], keys, root, at)}")
    return {
        key: tidy(value, keys[key], root=root, at=f"{at}{key}.")
        for key, value in data.items()
        if value is not None or _may_be_unset(keys[key])
    }


def _keys(annotation: Any) -> dict[str, Any]:
    """The keys of a section, or of each section in a list, with their types."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return {field.alias or name: field.annotation for name, field in annotation.model_fields.items()}
    if isinstance(annotation, type) and is_dataclass(annotation):
        return get_type_hints(annotation)
    return next(filter(None, map(_keys, get_args(annotation))), {})


def _may_be_unset(annotation: Any) -> bool:
    return NoneType in get_args(annotation) and not _keys(annotation)


def _paths(annotation: Any, at: str = "") -> Iterator[str]:
    for key, inner in _keys(annotation).items():
        yield f"{at}{key}"
        yield from _paths(inner, f"{at}{key}.")


def _suggest(key: str, keys: Mapping[str, Any], root: Any, at: str) -> str:
    word = key.lower().replace("-", "_")
    if word.endswith(("api_key", "apikey", "base_url", "api_base")):
        return "Keys and providers' addresses come from the environment, as OPENAI_API_KEY and OPENAI_BASE_URL do."
    if word in _paths(root) and "." in word:
        return f"Write `{word.rpartition('.')[2]}` indented under `{word.rpartition('.')[0]}`."
    elsewhere = [f"`{path}`" for path in _paths(root) if path.rpartition(".")[2] == word]
    close = get_close_matches(word, keys, n=1, cutoff=0.8 if elsewhere else 0.6)
    if word.startswith(("database", "db_")) and "db" in keys:
        close = ["db"]
    if close or elsewhere:
        return f"Did you mean {f'`{at}{close[0]}`' if close else ' or '.join(elsewhere)}?"
    return f"The settings here are {listed(keys)}."
