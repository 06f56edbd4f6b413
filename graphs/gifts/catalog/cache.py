"""Keeps search indexes in a cache folder, and lets several processes share them safely."""

import hashlib
import os
import sqlite3
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path

from phasegate.errors import InvalidInput
from phasegate.graphs.gifts.catalog.index import Index, build
from phasegate.graphs.gifts.catalog.reader import Reading
from phasegate.graphs.gifts.catalog.settings import StoreSettings
from phasegate.graphs.gifts.catalog.stemming import STEMMER_VERSION

_KEEP_SECONDS = 30 * 86_400
_WAIT_SECONDS = 1_800
_SLOT = "catalog-" + "[0-9a-f]" * 16


def index_name(settings: StoreSettings) -> str:
    """Name the index file: first a "slot" that identifies the store, then a digest of all that the index depends on."""
    path = settings.file.expanduser().absolute()
    try:
        status = path.stat()
    except OSError as error:
        raise InvalidInput(f"{path} cannot be read: {error.strerror}. Check the store's `file` setting.") from None
    # ctime changes even when a copy keeps the old size and mtime.
    state = (status.st_size, status.st_mtime_ns, status.st_ctime_ns, settings.model_dump(exclude={"file"}))
    return f"catalog-{_digest(str(path), settings.name)}.{_digest(state, _reader_version())}.sqlite"


def open_index(settings: StoreSettings, cache_dir: Path | None, progress: Callable[[int], None]) -> Index:
    """Open the store's index, and build it first if it is missing or out of date."""
    name = index_name(settings)
    slot = name.partition(".")[0]
    folder = _writable_folder(cache_dir)
    path, partial = folder / name, folder / f"{slot}.partial"
    try:
        with _locked(folder / f"{slot}.lock", _WAIT_SECONDS):
            if (index := _opened(path)) and not index.expired:
                os.utime(path)
                return index
            if index:
                index.close()
            try:
                partial.unlink(missing_ok=True)  # A killed process may have left one.
                build(partial, Reading(settings.file, settings), progress)
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)
            _remove(old for old in folder.glob(f"{slot}.*.sqlite") if old != path)
            _prune(folder, slot)
            return Index(path)
    except (OSError, sqlite3.Error) as error:
        problem = f"The index of {settings.file} cannot be written in {folder}: {error}."
        raise InvalidInput(f"{problem} Free some space there, or set XDG_CACHE_HOME to another folder.") from None


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


@cache
def _reader_version() -> str:
    """A digest of this package's code, so that an index is rebuilt whenever the code that read its prices changes."""
    return _digest(STEMMER_VERSION, [file.read_bytes() for file in sorted(Path(__file__).parent.rglob("*.py"))])


@contextmanager
def _locked(path: Path, seconds: float) -> Iterator[None]:
    """Hold a lock between processes. SQLite's file lock works on every platform, and is released if its owner dies."""
    with closing(sqlite3.connect(path, timeout=seconds, isolation_level=None)) as lock:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
        yield


def _opened(path: Path) -> Index | None:
    try:
        return Index(path)
    except (sqlite3.Error, ValueError, KeyError):  # The file is missing or damaged.
        return None


def _remove(paths: Iterator[Path]) -> None:
    for path in list(paths):
        with suppress(OSError):  # Windows cannot delete a file that another process has open.
            path.unlink()


def _prune(folder: Path, own_slot: str) -> None:
    """Remove other stores' indexes whose file is gone, or that nobody has opened for a month."""
    for lock in folder.glob(f"{_SLOT}.lock"):
        if lock.stem == own_slot:
            continue
        with suppress(OSError, sqlite3.Error), _locked(lock, 0):
            if not any(map(_is_wanted, folder.glob(f"{lock.stem}.*.sqlite"))):
                # Keep a recent lock file, because another process may be waiting on it.
                idle = lock.stat().st_mtime < time.time() - _KEEP_SECONDS
                _remove(path for path in folder.glob(f"{lock.stem}.*") if idle or path != lock)


def _is_wanted(path: Path) -> bool:
    if path.stat().st_mtime < time.time() - _KEEP_SECONDS or not (index := _opened(path)):
        return False
    index.close()
    return index.source.exists()


def _writable_folder(cache_dir: Path | None) -> Path:
    with suppress(OSError, RuntimeError):  # RuntimeError means that the user has no home folder.
        return _probed(cache_dir or _user_cache() / "phasegate")
    try:
        user = os.getuid() if hasattr(os, "getuid") else 0
        shared = _probed(Path(tempfile.gettempdir()) / f"phasegate-{user}")
        if shared.lstat().st_uid == user:  # Another user could plant an index in a folder that they own.
            return shared
    except OSError:
        pass
    try:
        return Path(tempfile.mkdtemp(prefix="phasegate-"))
    except OSError:
        raise InvalidInput("No folder can hold a catalogue's index. Set XDG_CACHE_HOME to a writable one.") from None


def _probed(folder: Path) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()
    return folder


def _user_cache() -> Path:
    if chosen := os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA"):
        return Path(chosen)
    return Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache")
