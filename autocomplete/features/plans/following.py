"""Making a plan, and following it unless another admin has got in between."""

import hashlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from pydantic_core import to_json
from sqlalchemy import select

from autocomplete.core.collection_rows import CollectionRow
from autocomplete.core.edit_log import EditLog
from autocomplete.db.database import Database
from autocomplete.db.ids import new_id
from autocomplete.db.schema import in_collection
from autocomplete.db.transaction import Transaction
from autocomplete.errors import ConflictError
from autocomplete.features.plans.tables import latest_edits

T = TypeVar("T")

_STALE = (
    "Another admin has changed the collection since the preview, so that no longer holds, and this "
    "was not applied. Look at a new preview."
)


class _Row(NamedTuple):
    edit_id: int


@dataclass
class _Expected:
    """The latest edits that a plan rests on, and the collections that it has begun to change."""

    collections: Collection[str] | None
    edit_ids: dict[str, int]
    begun: set[str] = field(default_factory=set)

    def is_to_check(self, name: str) -> bool:
        return name not in self.begun and (self.collections is None or name in self.collections)


_expected: ContextVar[_Expected | None] = ContextVar("expected", default=None)


@dataclass(frozen=True)
class Planner(Generic[T]):
    """Plans one operation on these collections, of which None means any."""

    database: Database
    collections: Collection[str] | None
    dry_run: Callable[[], T]

    def plan(self) -> tuple[T, str]:
        """Return the answer to the dry run, and the id of that plan."""
        with self.database.read() as tx:
            edit_ids = _edit_ids(tx, self.collections)
        answer = self.dry_run()
        return answer, f"{_digest(edit_ids)}-{_digest(answer)}"

    @contextmanager
    def following(self, plan: str) -> Iterator[None]:
        """Let the block make the planned change, or raise ConflictError if the plan is stale.

        The first change to each collection checks under its lock that no edit has slipped in.
        """
        of_edits, _, of_answer = plan.partition("-")
        with self.database.read() as tx:
            edit_ids = _edit_ids(tx, self.collections)
        if _digest(edit_ids) != of_edits and _digest(self.dry_run()) != of_answer:
            raise ConflictError(_STALE)
        token = _expected.set(_Expected(self.collections, edit_ids))
        try:
            yield
        finally:
            _expected.reset(token)


def _digest(value: object) -> str:
    return hashlib.blake2b(to_json(value), digest_size=12).hexdigest()


def _edit_ids(tx: Transaction, names: Collection[str] | None) -> dict[str, int]:
    query = select(latest_edits)
    if names is not None:
        query = query.where(latest_edits.c.collection.in_(list(names)))
    return dict(sorted(map(tuple, tx.run(query))))


def note_edit(tx: Transaction, row: CollectionRow, log: EditLog) -> None:
    """Record an admin's edit. Raises ConflictError if it follows a plan that has become stale."""
    if not log.edits:
        return
    name, expected = row.collection, _expected.get()
    if expected and expected.is_to_check(name):
        if _edit_ids(tx, [name]).get(name) != expected.edit_ids.get(name):
            raise ConflictError(_STALE)
        expected.begun.add(name)
    if log.has_dropped:
        tx.run(latest_edits.delete().where(in_collection(latest_edits)), name=name)
    else:
        tx.upsert(latest_edits, name, [_Row(new_id())])
