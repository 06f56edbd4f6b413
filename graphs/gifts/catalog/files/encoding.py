"""Which encoding a text file is in."""

import codecs
import re
from contextlib import suppress

from phasegate.graphs.gifts.catalog.files.rows import Source

_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_WESTERN = frozenset("àáâãäåçèéêëìíîïñòóôõöøùúûüßœæÀÉÇÖÄÜÅ€£¥’“”–—°®©™«»\xa0")
_OTHER_SCRIPTS = ["cp1251", "cp1256", "cp1253", "cp1255", "cp932", "euc_jp", "gb18030", "big5", "cp949", "cp874"]


def encoding_of(source: Source, start: bytes) -> str:
    for mark, name in _BOMS.items():
        if start.startswith(mark):
            return name
    even, odd = start[::2].count(0), start[1::2].count(0)
    if abs(even - odd) > len(start) // 10:
        return "utf-16-be" if even > odd else "utf-16-le"
    sample = _around_first_fault(source)
    if sample is None:
        return "utf-8"
    if declared := re.match(rb"\s*<\?xml[^>]*encoding=[\"']([\w-]+)", start):
        with suppress(LookupError, UnicodeError):
            name = codecs.lookup(declared[1].decode()).name
            if not name.startswith("utf") and b"<".decode(name) == "<":
                return "cp1252" if name in ("iso8859-1", "ascii") else name
    name = _guess(sample)
    source.hints.append(
        f"The file is not valid UTF-8, and was read as {name}. If letters look wrong, save it as UTF-8."
    )
    return name


def _around_first_fault(source: Source) -> bytes | None:
    """Whole lines near the first byte that is not UTF-8, or None if there is none."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    with source.path.open("rb") as file:
        while chunk := file.read(1 << 18) + file.readline(1 << 18):
            try:
                decoder.decode(chunk)
            except UnicodeDecodeError:
                return chunk
    return None


def _guess(sample: bytes) -> str:
    as_utf8 = re.sub(r"[\0-\x7f]", "", sample.decode("utf-8", "replace"))
    if as_utf8.count("\ufffd") * 3 < len(as_utf8):
        return "utf-8"  # with a few damaged characters
    with suppress(UnicodeDecodeError):
        if re.search("[\u3041-\u30fc]{2}|価格|商品", sample.decode("cp932")):
            return "cp932"
    high = re.findall(rb"[\x80-\xff]+", sample)
    # Accented letters stand alone or in pairs, while other scripts fill whole words.
    if sum(len(run) for run in high if len(run) > 2) * 2 > sum(map(len, high)):
        from charset_normalizer import from_bytes

        if best := from_bytes(b" ".join(high), cp_isolation=_OTHER_SCRIPTS, threshold=1).best():
            return best.encoding
    letters = b"".join(high)
    return max(
        ("cp1252", "mac_roman", "cp850"),
        key=lambda name: sum(c in _WESTERN for c in letters.decode(name, "replace")) * (1.3 if name == "cp1252" else 1),
    )
