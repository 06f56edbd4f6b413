"""Is the model going round in circles?"""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from phasegate.checkpoints.snapshot import ModelMove
from phasegate.core.jsontext import digest
from phasegate.gating.calls import Result

MEMORY = 12  # steps
_NOTHING = ("", "[]", "{}", "null")  # as the model is shown them
_WORD = re.compile(r"-?\w+(?:[-.]\w+)*")


def move_of(results: Sequence[Result], state: str) -> ModelMove:
    tools = sorted({result.tool for result in results})
    answers = {tool: [r.text for r in results if r.tool == tool and r.outcome == "ok"] for tool in tools}
    return ModelMove(
        calls=sorted({(result.tool, _gist(result.arguments)) for result in results}),
        failed=[tool for tool in tools if not answers[tool]],
        empty=[tool for tool in tools if answers[tool] and all(text in _NOTHING for text in answers[tool])],
        state=state,
    )


def find_loop(moves: Sequence[ModelMove]) -> str | None:
    """What the latest move repeats, in words for the model."""
    last = moves[-1]
    for call in last.calls:
        if sum(any(_alike(call, other) for other in move.calls) for move in moves) >= 3:
            return f"You have called {call[0]} with the same arguments three times."
    for tool in (*last.failed, *last.empty):
        uses = [move for move in moves if any(name == tool for name, _ in move.calls)]
        # Failures spend the phase's tries too, so their nudge has to come sooner.
        if len(uses) >= 2 and all(tool in move.failed for move in uses[-2:]):
            return f"{tool} keeps failing."
        if len(uses) >= 3 and all(tool in (*move.failed, *move.empty) for move in uses[-3:]):
            return f"{tool} keeps finding nothing."
    if len(moves) >= 4 and len({move.state for move in moves[-4:]}) == 1:
        first, second, third, fourth = moves[-4:]
        if _same_calls(first, third) and _same_calls(second, fourth):
            return "You are alternating between two calls, and nothing is changing."
    return None


def _gist(arguments: object) -> str:
    """The words of the arguments, without their case, order or punctuation."""
    gist = " | ".join(" ".join(sorted(_WORD.findall(text.casefold()))) or text for text in _texts(arguments))
    return gist if len(gist) <= 200 else digest(gist)


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in [value[key] for key in sorted(value)] if isinstance(value, dict) else value:
            yield from _texts(item)
    elif value is not None:
        yield str(value)


def _alike(one: tuple[str, str], other: tuple[str, str]) -> bool:
    if one == other or one[0] != other[0]:
        return one == other
    # Order A-101 and order A-102 are different things, however close their spelling.
    numbered = [[word for word in gist.split() if any(map(str.isdigit, word))] for _, gist in (one, other)]
    return numbered[0] == numbered[1] and SequenceMatcher(None, one[1], other[1]).ratio() >= 0.88


def _same_calls(one: ModelMove, other: ModelMove) -> bool:
    return len(one.calls) == len(other.calls) and all(map(_alike, one.calls, other.calls))
