"""Numbers and names, put in words for a reviewer."""

import re
import string

_UNITS = {"day": 86_400, "hour": 3_600, "minute": 60}
_MARKUP = re.compile(
    rf"(?P<code>`[a-z_]+`(?!`))|(?<![^\W_])_|_(?![^\W_])|[{re.escape(re.sub('''[-_.,'()]''', '', string.punctuation))}]"
)


def count(number: float, noun: str) -> str:
    return f"{number:,.10g} {noun}{'' if number == 1 else 's'}"


def span(seconds: float) -> str:
    """`2 days`, in the largest unit that divides it."""
    for unit, size in _UNITS.items():
        if seconds >= size and seconds % size == 0:
            return count(seconds // size, unit)
    return count(seconds, "second")


def elapsed(seconds: float) -> str:
    """`1.5 min`, roughly."""
    for unit, size in (("d", 86_400), ("h", 3_600), ("min", 60), ("s", 1)):
        if seconds >= size:
            return f"{seconds / size:.1f} {unit}"
    return f"{seconds * 1_000:.0f} ms"


def one_line(text: str) -> str:
    """Without the control characters that would break a diagram or steer a terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def markdown(text: str) -> str:
    """Text that stays text, but for an option's name in backticks."""
    inline = _MARKUP.sub(lambda found: found["code"] or f"\\{found[0]}", one_line(text).strip())
    return re.sub(r"^(\d*)([-.)])", r"\1\\\2", inline)  # or it would open a list
