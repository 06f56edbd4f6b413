"""A run's choices in a terminal, where they are numbered, and typing a number sends that choice."""

from collections.abc import Sequence

from phasegate.hosts.cli.terminal import Terminal, one_line


def show_choices(out: Terminal, choices: Sequence[str]) -> None:
    labels = [f"[{number}]" for number in _numbered(choices)] or ["-"] * len(choices)
    for label, choice in zip(labels, choices, strict=True):
        out.line("  ", (label, "cyan"), " ", one_line(choice))


def chosen(choices: Sequence[str], text: str) -> str:
    """The text of the choice that has this number, or else the text as it is."""
    return _numbered(choices).get(text.strip(), text)


def _numbered(choices: Sequence[str]) -> dict[str, str]:
    """There are no numbers if one could be mistaken for another choice, as among "2", "4" and "6"."""
    numbered = {str(number): choice for number, choice in enumerate(choices, 1)}
    return {} if any(numbered.get(choice, choice) != choice for choice in choices) else numbered
