"""Which tags a collection has. Their counts are in the sentences' rows."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlalchemy import func, select

from autocomplete.db.schema import in_collection, tags
from autocomplete.db.transaction import Transaction, select_rows
from autocomplete.errors import InvalidInputError, UnknownTagError
from autocomplete.model.details import MAX_TAGS
from autocomplete.store.change import Change


class TagRow(NamedTuple):
    tag: str
    created_at: int


_ALL = select_rows(tags, TagRow).order_by(tags.c.tag)
_COUNT = select(func.count()).where(in_collection(tags))


def every(tx: Transaction, name: str) -> list[str]:
    return [row.tag for row in tx.rows(_ALL, TagRow, name=name)]


def copy(tx: Transaction, source: str, target: str) -> None:
    tx.upsert(tags, target, tx.rows(_ALL, TagRow, name=source))


def check_room(count: int) -> None:
    if count > MAX_TAGS:
        raise InvalidInputError(
            f"A collection holds at most {MAX_TAGS:,} tags. Use fewer, or drop some first."
        )


class Register:
    """Of the tags that one change may use."""

    def __init__(self, change: Change, wanted: Iterable[str]) -> None:
        self._change = change
        keys = [(tag,) for tag in set(wanted)]
        self._known = {row.tag for row in change.tx.lookup(tags, TagRow, change.collection, keys)}
        self._count: int | None = None

    def require(self, wanted: Collection[str], *, may_add: bool = True) -> None:
        """Add those that are new, or raise and add none."""
        change = self._change
        if not (new := sorted(set(wanted) - self._known)):
            return
        if not may_add:
            raise UnknownTagError(
                "A tag of this commit does not exist, and a new one needs the commit_token. "
                "Seed or import the tag first."
            )
        if self._count is None:
            self._count = change.tx.run(_COUNT, name=change.collection).scalar_one()
        check_room(self._count + len(new))
        change.tx.upsert(tags, change.collection, [TagRow(tag, change.now) for tag in new])
        self._known.update(new)
        self._count += len(new)


def require(change: Change, wanted: Collection[str]) -> None:
    Register(change, wanted).require(wanted)


def remove(change: Change, tag: str) -> bool:
    return bool(change.tx.remove(tags, change.collection, [(tag,)]))
