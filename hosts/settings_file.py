"""Reads a handwritten YAML file, with limits on its size and errors that say how to fix it."""

import codecs
import re
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from phasegate.core.errors import InvalidInput

MAX_BYTES = 1_000_000
MAX_VALUES = 50_000
MAX_DEPTH = 20

_MERGE = "tag:yaml.org,2002:merge"


class _Loader(yaml.SafeLoader):
    """A loader that stops as soon as there are too many values, since reading them all could take many seconds."""

    def __init__(self, text: str, path: Path) -> None:
        super().__init__(text)
        self._path, self._values = path, count(1)

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        if next(self._values) > MAX_VALUES:
            raise _too_large(self._path)
        node = super().compose_node(parent, index)
        if isinstance(parent, yaml.MappingNode) and index is None and node.tag.endswith(":bool"):
            node.tag = "tag:yaml.org,2002:str"  # It is a key, such as `on` or `no`, which YAML takes for a boolean.
        return node

    def construct_as_written(self, node: yaml.ScalarNode) -> object:
        """YAML reads 10:30 as 630 and 0123 as 83. People mean a time and a postal code, so both stay text."""
        if re.fullmatch(r"[-+]?0[\d_]+|.*:.*", node.value):
            return node.value
        return self.construct_yaml_int(node) if node.tag.endswith("int") else self.construct_yaml_float(node)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_as_written)
_Loader.add_constructor("tag:yaml.org,2002:float", _Loader.construct_as_written)


def read_yaml(path: Path) -> Any:
    """Read a YAML file. An error gives the line number but never the line's text, which may hold a password."""
    # Text pasted from a web page has no-break spaces, which YAML would take for part of a key.
    text = _read(path).replace(":\xa0", ": ")
    try:
        loader = _Loader(text, path)
        if (root := loader.get_single_node()) is None:
            return None
        _inspect(path, root)
        return loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        raise InvalidInput(_explain(path, error)) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InvalidInput(f"{path}, line {line}: there is a control character. Save it as plain UTF-8 text.") from None
    except RecursionError:
        raise InvalidInput(f"{path} is nested more than {MAX_DEPTH} deep. Flatten it.") from None
    # PyYAML raises these when it cannot convert a value, such as 2026-13-45 or `!!bool maybe`.
    except (ValueError, LookupError, AttributeError):
        raise InvalidInput(f"{path} has a date, number or tagged value that cannot be read. Quote it.") from None


def _read(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InvalidInput(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    if len(data) > MAX_BYTES:
        raise InvalidInput(f"{path} is over the limit of {MAX_BYTES:,} bytes. Check that it is the right file.")
    try:
        return data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InvalidInput(f"{path}, line {line}: this is not UTF-8. Save the file as UTF-8.") from None


def _inspect(path: Path, root: yaml.Node) -> None:
    """Check the document's size, depth and keys, counting everything that its aliases expand to."""
    pending, seen = [(root, 0)], 0
    while pending:
        (node, depth), seen = pending.pop(), seen + 1
        if seen > MAX_VALUES or depth > MAX_DEPTH:
            raise _too_large(path)
        if isinstance(node, yaml.MappingNode):
            _require_distinct_keys(path, node)
            pending += [(part, depth + 1) for pair in node.value for part in pair]
        elif isinstance(node, yaml.SequenceNode):
            pending += [(item, depth + 1) for item in node.value]


def _too_large(path: Path) -> InvalidInput:
    return InvalidInput(
        f"{path} has more than {MAX_VALUES:,} values or {MAX_DEPTH} levels, counting what its aliases repeat. "
        "Remove some."
    )


def _require_distinct_keys(path: Path, mapping: yaml.MappingNode) -> None:
    lines: dict[str, int] = {}
    for key, _ in mapping.value:
        if isinstance(key, yaml.ScalarNode) and key.tag != _MERGE:
            line = key.start_mark.line + 1
            if key.value in lines:
                raise InvalidInput(
                    f"{path}, line {line}: {key.value[:80]!r} is already set on line {lines[key.value]}. Keep one."
                )
            lines[key.value] = line


def _explain(path: Path, error: yaml.MarkedYAMLError) -> str:
    mark, problem = error.problem_mark or error.context_mark, error.problem or ""
    where = f"{path}, line {mark.line + 1}" if mark else str(path)
    if "'\\t'" in problem:
        return f"{where}: YAML does not allow a tab here. Use spaces."
    if "'`'" in problem:
        return f"{where}: YAML does not allow a backtick here. Remove any ``` lines that were pasted with it."
    began = error.context_mark
    within = f", {error.context} from line {began.line + 1}" if began and mark and began.line != mark.line else ""
    return f"{where}: this is not valid YAML ({problem[:200]}{within}). Check its indents, quotes and brackets."
