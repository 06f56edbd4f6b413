from time import monotonic, time


class Moment:
    """Now, read on two clocks: one can be set back, and the other stops while the machine sleeps."""

    def __init__(self) -> None:
        self._steady, self._wall = monotonic(), time()

    @property
    def seconds_ago(self) -> float:
        return max(monotonic() - self._steady, time() - self._wall)
