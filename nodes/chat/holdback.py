"""Passing a streamed answer on, less whatever may still turn out to be reasoning or a call."""

import re
from collections.abc import Collection
from itertools import islice

from phasegate.core.text import MAX_MESSAGE
from phasegate.nodes.chat.messages import Listener
from phasegate.nodes.chat.reasoning import MARKS, SPOKEN_MARK, holds_call, without_reasoning

_STARTS = frozenset(mark[:length] for mark in MARKS for length in range(1, len(mark)))
_LONGEST = max(map(len, MARKS))
_EDGE_OF_MARK = re.compile(r"[<>\[\]◁▷:{(`_\n]")
_IN_DOUBT = re.compile(r"`*\{|<[A-Za-z|]|^`{3}|^Action:", re.MULTILINE)
_LIKE_JSON = re.compile(r"\W{0,9}(json\s*\[?\s*)?\{|\W{0,9}(j|js|jso|json\W*)?\Z")


class Holdback:
    """A listener that gives `target` only what belongs to the reply. Call `finish` once the answer is known."""

    def __init__(self, target: Listener, tools: Collection[str] = ()) -> None:
        self._target, self._tools = target, tools
        self._heard = self._sent = ""
        self._clear: str | None = None
        """The reply so far, while nothing in it is in doubt."""
        self._is_thinking = False

    async def add(self, text: str) -> None:
        self._heard += text
        # Reading the whole answer again for each token would take seconds on a long one.
        if not _EDGE_OF_MARK.search(text) and (self._is_thinking or self._clear is not None):
            if self._clear is not None:
                self._clear += text
                await self._show(self._clear.rstrip()[:MAX_MESSAGE])
            return
        probed = without_reasoning(self._heard + "\0").lstrip()
        clear, self._is_thinking, self._clear = probed.removesuffix("\0"), not probed.endswith("\0"), None
        if holds_call(clear, self._tools) or _LIKE_JSON.match(clear) or SPOKEN_MARK.startswith(clear):
            await self._show("")
            return
        safe = _before_any_call(_before_any_mark(clear), self._tools)
        self._clear = clear if safe == clear and not clear.endswith("\n") and not self._is_thinking else None
        await self._show(safe.rstrip()[:MAX_MESSAGE])

    async def discard(self) -> None:
        self._heard, self._clear, self._is_thinking = "", None, False
        await self._show("")

    async def finish(self, reply: str) -> None:
        """Make all that was sent add up to `reply`."""
        await self._show(reply)

    async def _show(self, text: str) -> None:
        if not text.startswith(self._sent):
            self._sent = ""
            await self._target.discard()
        if more := text[len(self._sent) :]:
            self._sent = text
            await self._target.add(more)


def _before_any_mark(text: str) -> str:
    """The text without an ending that may be the start of a mark."""
    starts = (place for place in range(max(len(text) - _LONGEST, 0), len(text)) if text[place:].lower() in _STARTS)
    return text[: next(starts, len(text))]


def _before_any_call(text: str, tools: Collection[str]) -> str:
    """The text up to what may be a call: JSON, a tag, or a tool's name. Only the whole answer can tell."""
    starts = [found.start() for found in islice(_IN_DOUBT.finditer(text), 1)]
    starts += [text.index(f"{name}(") for name in tools if f"{name}(" in text]
    line = text.rpartition("\n")[2]
    if (word := line.lstrip("[` ").rstrip(": ")) and any(name.startswith(word) for name in tools):
        starts.append(len(text) - len(line))
    return text[: min(starts, default=len(text))]
