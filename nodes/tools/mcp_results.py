"""Reads the result of a tool on an MCP server."""

import base64
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from phasegate.core.errors import ToolError
from phasegate.gating.tool_values import ToolOutput, as_text

if TYPE_CHECKING:
    from mcp.types import CallToolResult, ContentBlock


def read_result(result: "CallToolResult") -> ToolOutput:
    """The value is the result's text, and the artifact is its structured content. Raises ToolError for an error."""
    texts = [_text(part) for part in result.content]
    value, structured = "\n".join(text for text in texts if text is not None), result.structured_content
    shown = [_label(part) if text is None else text for part, text in zip(result.content, texts, strict=True)]
    # Most servers repeat the structured content as text, and the model need not read it twice.
    if structured is not None and not (value and all(_says(value, leaf) for leaf in _leaves(structured))):
        shown.append(as_text(structured))
        value = value or as_text(structured)
    if result.is_error:
        raise ToolError("\n".join(shown) or "The tool failed, and gave no reason.")
    return ToolOutput(value, "\n".join(shown), structured)


def _text(part: "ContentBlock") -> str | None:
    from mcp.types import TextResourceContents

    if part.type == "text":
        return part.text
    if part.type != "resource":
        return None
    if isinstance(part.resource, TextResourceContents):
        return part.resource.text
    media_type = (part.resource.mime_type or "").partition(";")[0]
    if media_type.startswith("text/") or media_type.endswith(("json", "xml", "yaml")):
        with suppress(ValueError):
            return base64.b64decode(part.resource.blob).decode()
    return None


def _label(part: Any) -> str:
    """Tell the model of content that it cannot be shown, so that it does not take the result for empty."""
    if part.type == "resource_link":
        return f"[A link to {part.name}: {part.uri}] {part.description or ''}".rstrip()
    if part.type == "resource":
        return f"[The file {part.resource.uri}, of type {part.resource.mime_type or 'unknown'}, cannot be shown.]"
    return f"[Content of type {part.mime_type} cannot be shown.]"


def _leaves(data: Any) -> Iterator[Any]:
    if isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _leaves(item)
    else:
        yield data


def _says(text: str, leaf: Any) -> bool:
    # Only the start of a long text reaches the model, and searching all of it for each leaf would be quadratic.
    return len(text) > 100_000 or any(form in text for form in (str(leaf), json.dumps(leaf), as_text([leaf])[1:-1]))
