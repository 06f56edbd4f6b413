"""Text in an answer that no customer may see: the model's reasoning, and calls that its server did not parse."""

import re
from collections.abc import Collection

from phasegate.core.jsontext import parse

_TAGS = ("think", "thinking", "thought", "reasoning", "seed:think", "mm:think")
_PAIRS = [
    *((f"<{tag}>", f"</{tag}>") for tag in _TAGS),
    ("[THINK]", "[/THINK]"),  # Mistral
    ("◁think▷", "◁/think▷"),  # Kimi
    ("<|START_THINKING|>", "<|END_THINKING|>"),  # Cohere
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|channel>thought", "<channel|>"),  # Gemma
    ("<|channel|>analysis", "<|channel|>final<|message|>"),  # gpt-oss
]
SPOKEN_MARK = "Here is my thought process:"
"""Granite's mark is a sentence, so it counts only at the start of an answer."""
_SPOKEN = re.compile(rf"\A\s*{SPOKEN_MARK}.*?(Here is my response:|\Z)", re.DOTALL)
_OPENS = {opening.lower(): closing.lower() for opening, closing in _PAIRS}
_MARK = re.compile("|".join(re.escape(mark) for pair in _PAIRS for mark in pair), re.IGNORECASE | re.ASCII)
_END_TOKEN = re.compile(r"<\|(return|end)\|>")

_CALLS = (
    *(f"<{slash}tool_{what}{s}>" for slash in ("", "/") for what in ("call", "response") for s in ("", "s")),
    *("<tools>", "<tool>", "<tool_use", "<tool_code", "<toolcall", "<function_call", "<functioncall", "<function="),
    *("<invoke ", "[TOOL_CALLS]", "[TOOL_REQUEST]", "<|python_tag|>", "<|tool_call", "<|START_ACTION|>"),
    *("<|action_start|>", "<｜tool▁call", "<｜DSML｜", "<|channel|>commentary", "```tool_"),
)
_NAME, _ARGUMENTS = "name|tool|tool_name|function|action", "arguments|parameters|args|input|action_input|tool_input"
_CALL = re.compile(
    "|".join(map(re.escape, _CALLS))
    + r"""|\A\W{0,9}(json\s*\[?\s*)?\{\s*["'](name|tool|actions|tool_calls?|function_call)["']"""
    + rf"""|["']({_NAME})["']\s*:\s*["'][\w.-]+["']\s*,\s*["']({_ARGUMENTS})["']\s*:"""
    + r"""|<[\w|:]*(tool|function|call)[\w|]*( [^<>]{0,200})?>\s*[\[{<]|^Action Input:""",
    re.IGNORECASE | re.MULTILINE,
)

MARKS = (*(mark.lower() for pair in _PAIRS for mark in pair), *map(str.lower, _CALLS), "<|return|>", "<|end|>")
"""In lower case, everything whose start a stream must hold back."""


def without_reasoning(text: str) -> str:
    """What is left of a text once its reasoning is taken out, whether that is marked at both ends or only at one."""
    text, kept, start, awaited = _SPOKEN.sub("", text), "", 0, None
    for found in _MARK.finditer(text):
        mark = found[0].lower()
        if awaited is None and mark in _OPENS:
            kept, awaited = kept + text[start : found.start()], _OPENS[mark]
        elif awaited is None:  # the server's template opened the reasoning, so all that came before is part of it
            kept, start = "", found.end()
        elif mark == awaited:
            start, awaited = found.end(), None
        if awaited is None and not kept.strip() and _is_object(text[start:]):
            return text[start:]  # any further marks are inside its strings
    return _END_TOKEN.sub("", kept if awaited else kept + text[start:])


def answer_in(text: str) -> str:
    """An answer's text without its reasoning. One that is a JSON object only quotes the marks that it holds."""
    return (text if _is_object(text) else without_reasoning(text)).strip()


def holds_call(text: str, tools: Collection[str] = ()) -> bool:
    """Whether a text has a call in any known markup, or uses the name of one of these tools as a call would."""
    if _CALL.search(text):
        return True
    if not (names := "|".join(re.escape(name) for name in tools if name in text)):
        return False
    forms = (
        rf"""\b({names})\(\s*(\w+\s*[=:]|[{{"')])""",  # as in Python
        rf"""<\W?({names})[\s/>]|[{{,]\s*["']({names})["']\s*:\s*\{{""",  # as a tag, or as a key
        rf"""["']({_NAME})["']\s*:\s*["']({names})["']|^\W*(Action: *|call:|functions\.)?({names})\W*\{{""",
        rf"""^Action: *({names})\s*$""",
    )
    return re.search("|".join(forms), text, re.MULTILINE) is not None


def _is_object(text: str) -> bool:
    try:
        return text.lstrip().startswith("{") and isinstance(parse(text), dict)
    except ValueError:
        return False
