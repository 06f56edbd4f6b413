"""The platforms whose exports need rules of their own to show which rows make up one product."""

from collections.abc import Sequence
from typing import Protocol

from phasegate.graphs.gifts.catalog.platforms.square import Square
from phasegate.graphs.gifts.catalog.platforms.squarespace import Squarespace
from phasegate.graphs.gifts.catalog.platforms.wix import Wix


class Platform(Protocol):
    """One platform's rules. An instance reads one file, and may remember its earlier rows."""

    @staticmethod
    def wrote(headings: set[str]) -> bool:
        """Whether these normalised headings are the platform's."""

    @staticmethod
    def columns(headings: Sequence[str]) -> dict[str, list[int]]:
        """The fields that it keeps in columns of its own. An empty list means that it has no such field."""

    def link(self, fields: dict[str, str]) -> None:
        """Rewrite the next row's fields in the common form.

        A product's first row gets a `group`, which its other rows name in `variant_of`. A row gets `withheld` if it
        is not for sale, although the product's other rows may be.
        """


PLATFORMS: dict[str, type[Platform]] = {"wix": Wix, "squarespace": Squarespace, "square": Square}
