"""One limit, and a way to make an input of any size for it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

Play = Callable[[int], Awaitable[str | None]]
"""Gives the product an input of that size. It returns None if that was taken whole, or "cut" or "refused"."""


@dataclass(frozen=True)
class Trial:
    name: str
    limit: int
    far_past: int
    seconds: float
    play: Play

    def names_limit(self, refusal: str) -> bool:
        forms = (f"{self.limit:,}", f"{self.limit // 10**6} MB", f"10^{len(str(self.limit)) - 1}", "too deeply")
        return len(refusal) < 1_000 and any(form in refusal for form in forms)


class Trials(list[Trial]):
    def add(self, name: str, limit: int, *, times: float = 100, seconds: float = 60) -> Callable[[Play], Play]:
        def declare(play: Play) -> Play:
            self.append(Trial(name, limit, int(limit * times), seconds, play))
            return play

        return declare


def filled(piece: str, size: int) -> str:
    return (piece * (size // len(piece) + 1))[:size]
