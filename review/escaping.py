"""Keeping a workflow's names and prompts as plain text, in a terminal and in Markdown."""

import re
import string

_MARKUP = re.compile(
    rf"(?P<code>`[a-z_]+`(?!`))|(?<![^\W_])_|_(?![^\W_])|[{re.escape(re.sub('''[-_.,'()]''', '', string.punctuation))}]"
)


def one_line(text: str) -> str:
    """Remove the control characters that would break a diagram or send commands to a terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def markdown(text: str) -> str:
    """Escape text for Markdown, but leave an option's name in backticks as code."""
    inline = _MARKUP.sub(lambda found: found["code"] or f"\\{found[0]}", one_line(text).strip())
    return re.sub(r"^(\d*)([-.)])", r"\1\\\2", inline)  # or Markdown would start a list
