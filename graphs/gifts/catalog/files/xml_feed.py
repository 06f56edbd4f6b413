"""Reads Google Merchant feeds in RSS and Atom."""

from collections.abc import Iterator
from typing import TextIO
from xml.parsers import expat

from phasegate.graphs.gifts.catalog.files.rows import MAX_RECORD, Row, Source, named_rows

_ITEMS = ("item", "entry", "product")
_REPEATED = ("product_type", "category", "shipping.country")
_MAX_DEPTH = 100


def feed_rows(source: Source, text: TextIO) -> Iterator[Row]:
    source.format, source.container = "google", "XML"
    return named_rows(source, _Feed(source).items(text))


class _Feed:
    def __init__(self, source: Source) -> None:
        self._source = source
        # We set no handler for external references, so expat never opens one.
        self._parser = parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.EntityDeclHandler = self._refuse_entity
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text
        self._lines_above = 0
        self._depth = 0
        self._item_line = 0
        self._item: dict[str, str] = {}
        self._prefixed: set[str] = set()
        self._open: list[tuple[str, list[str]]] = []
        self._done: list[tuple[int, dict[str, str]]] = []

    def items(self, text: TextIO) -> Iterator[tuple[int, dict[str, str]]]:
        opening = text.read(65_536)
        # XML forbids anything before its declaration, but shops' export scripts put blank lines there.
        chunk = opening.lstrip("\ufeff \t\n")
        self._lines_above = opening[: len(opening) - len(chunk)].count("\n")
        pending = 0
        try:
            while chunk:
                self._parser.Parse(chunk, False)
                pending = 0 if self._done else pending + len(chunk)
                if pending > MAX_RECORD:
                    raise self._source.error("no item ends within 16 MB. Export the feed again.", self._line)
                yield from self._done
                self._done.clear()
                chunk = text.read(1 << 20)
            self._parser.Parse("", True)
            yield from self._done
        except expat.ExpatError as error:
            problem = f"the XML is malformed ({expat.ErrorString(error.code)}). Correct it, or export the feed again."
            raise self._source.error(problem, error.lineno + self._lines_above) from None

    @property
    def _line(self) -> int:
        return self._parser.CurrentLineNumber + self._lines_above

    def _refuse_entity(self, *_: object) -> None:
        raise self._source.error("XML entities are never expanded. Remove the <!ENTITY> declarations.", self._line)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        name = _local(tag)
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            raise self._source.error(f"elements are nested over {_MAX_DEPTH} deep. Export the feed again.", self._line)
        if self._depth == 1:
            if name == "html":
                raise self._source.error("is a web page, not a feed. Download the feed itself.")
            self._source.container = {"rss": "RSS", "rdf": "RSS", "feed": "Atom"}.get(name, "XML")
        elif self._item_line:
            link = attributes.get("href", "") if attributes.get("rel", "alternate") == "alternate" else ""
            given = {"link": link, "category": attributes.get("term", "")}.get(name, "")
            if name.endswith("price"):
                given = attributes.get("currency", "")
            self._open.append((tag, [given, " "]))
        elif name in _ITEMS:
            self._item_line, self._item, self._prefixed = self._line, {}, set()

    def _text(self, text: str) -> None:
        if self._open:
            self._open[-1][1].append(text)

    def _end(self, tag: str) -> None:
        self._depth -= 1
        if self._open:
            value = "".join(self._open.pop()[1]).strip()
            if self._open:
                self._open[-1][1].append(f" {value} ")
            # A nested field is named by its whole path, so the shipping price is never taken for the product's.
            path = ".".join([*(_local(above) for above, _ in self._open), _local(tag)])
            if value and (not self._open or path.startswith("shipping.")):
                self._keep(path, value, prefixed=":" in tag)
        elif self._item_line:
            self._done.append((self._item_line, self._item))
            self._item_line = 0

    def _keep(self, name: str, value: str, *, prefixed: bool) -> None:
        if name in _REPEATED and name in self._item:
            self._item[name] += f",{value}"
        # Google's g:id takes priority over Atom's own id.
        elif name not in self._item or (prefixed and name not in self._prefixed):
            self._item[name] = value
            if prefixed:
                self._prefixed.add(name)


def _local(tag: str) -> str:
    return tag.rpartition(":")[2].lower()
