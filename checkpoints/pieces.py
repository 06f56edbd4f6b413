"""The bulk of a large snapshot, stored as pieces of text so that a step writes only those that it changed.

Each piece is known by its hash, and never changes. One more piece lists the others, and a snapshot or a checkpoint
names only that one.
"""

import hashlib
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from phasegate.checkpoints.database import Database
from phasegate.checkpoints.tables import pieces

LARGE = 32_000  # characters in a snapshot
SIZE = 4_000
SMALLEST_KEPT = 1_000  # a shorter piece joins its neighbour's change, or a growing list would leave thousands
REACH = 256_000  # how far a piece may have moved, and still be found

_NAMED = re.compile(r',"pieces":"([0-9a-f]{20})"\}\Z')


@dataclass(frozen=True)
class Pieces:
    parts: Sequence[str] = ()

    @cached_property
    def by_id(self) -> dict[str, str]:
        """The last is the list of the others."""
        ids = [*map(_id, self.parts)]
        return dict(zip(ids, self.parts, strict=True)) | {_id(listed := " ".join(ids)): listed}

    @property
    def id(self) -> str:
        return next(reversed(self.by_id))

    def in_place_of_bulk(self, head: str) -> str:
        return f'{head}"pieces":"{self.id}"}}'

    def changed_to(self, text: str) -> "Pieces":
        """Cut a text into as many of these pieces as it still has, with new ones between them."""
        if text == "".join(self.parts):
            return self
        parts, done = list[str](), 0
        kept = [part for part in self.parts if len(part) >= SMALLEST_KEPT]
        for place, part in enumerate(kept):
            found = text.find(part, done, done + REACH)
            # A piece that has changed may have a twin further on. Taking that would pass over all that lies between.
            is_twin = found > done and any(text.find(each, done, found) >= 0 for each in kept[place + 1 : place + 4])
            if found >= 0 and not is_twin:
                parts += [*_cut(text[done:found]), part]
                done = found + len(part)
        return Pieces([*parts, *_cut(text[done:])])


def named_in(snapshot: str) -> str | None:
    return found[1] if (found := _NAMED.search(snapshot[-40:])) else None


def restored(snapshot: str, bulk: Pieces) -> str:
    return snapshot[: snapshot.rindex('"pieces":')] + "".join(bulk.parts)


async def store(db: Database, thread: str, new: dict[str, str], connection: AsyncConnection) -> None:
    rows = [{"thread": thread, "id": id, "data": data} for id, data in new.items()]
    await connection.execute(db.insert(pieces).on_conflict_do_nothing(), rows, execution_options=db.options)


async def load(db: Database, connection: AsyncConnection, thread: str, id: str) -> Pieces | None:
    """None if any is missing."""

    async def read(ids: Collection[str]) -> dict[str, str]:
        query = select(pieces.c.id, pieces.c.data).where(pieces.c.thread == thread, pieces.c.id.in_(ids))
        return dict((await connection.execute(query, execution_options=db.options)).all())

    found = await read({*(ids := (await read([id])).get(id, "").split())})
    return Pieces([found[each] for each in ids]) if ids and found.keys() == {*ids} else None


def _cut(text: str) -> list[str]:
    return [text[start : start + SIZE] for start in range(0, len(text), SIZE)]


def _id(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:20]
