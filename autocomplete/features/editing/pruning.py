"""Choosing and removing the sentences that `retention_days` and `max_sentences` do not allow."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from sqlalchemy import ColumnElement, select

from autocomplete.clock import DAY
from autocomplete.core import collection_rows, totals
from autocomplete.core.change import Change
from autocomplete.core.collection_rows import CollectionRow
from autocomplete.core.edit_log import LoggedEdit
from autocomplete.core.housekeeper import Housekeeper, logging_failures
from autocomplete.core.settings import CollectionSettings
from autocomplete.core.tables import LEARNED_ONLY, sentences
from autocomplete.core.writer import Writer
from autocomplete.db.schema import in_collection
from autocomplete.db.transaction import CHUNK, Transaction, select_rows
from autocomplete.features.editing import edits

MOST_AT_ONCE = 100 * CHUNK


class Candidate(NamedTuple):
    """A sentence chosen for removal, with the values that show whether it is used later."""

    key: str
    learned: int
    last_used_at: int


_row = sentences.c
_CANDIDATES = select_rows(sentences, Candidate).where(LEARNED_ONLY)
_LEAST_USED_FIRST = _row.learned, _row.last_used_at, _row.change_number, _row.key


def expired(tx: Transaction, collection_row: CollectionRow) -> list[Candidate]:
    """Return up to `MOST_AT_ONCE` sentences that have been unused for `retention_days`.

    Seeded and pinned sentences never expire.
    """
    if (days := collection_row.parsed_settings.retention_days) is None:
        return []
    query = _CANDIDATES.where(_is_expired(tx, days)).limit(MOST_AT_ONCE)
    return tx.rows(query, Candidate, name=collection_row.collection)


def excess(tx: Transaction, collection_row: CollectionRow) -> list[Candidate]:
    """Return up to `MOST_AT_ONCE` of the least used sentences beyond `max_sentences`.

    Seeded and pinned sentences count towards the limit, but are never chosen.
    """
    if (most := collection_row.parsed_settings.max_sentences) is None:
        return []
    if (beyond := totals.current(tx, collection_row).sentences - most) <= 0:
        return []
    least_used = _CANDIDATES.order_by(*_LEAST_USED_FIRST)
    return tx.rows(
        least_used.limit(min(beyond, MOST_AT_ONCE)), Candidate, name=collection_row.collection
    )


def doomed(
    tx: Transaction, collection_row: CollectionRow, settings: CollectionSettings
) -> set[str]:
    """Return the keys of the sentences that would be removed now under these settings."""
    name, keys = collection_row.collection, set[str]()
    candidates = select(_row.key).where(in_collection(sentences), LEARNED_ONLY)
    if settings.retention_days is not None:
        is_expired = _is_expired(tx, settings.retention_days)
        keys.update(tx.run(candidates.where(is_expired), name=name).scalars())
        candidates = candidates.where(~is_expired)
    if settings.max_sentences is not None:
        beyond = totals.current(tx, collection_row).sentences - len(keys) - settings.max_sentences
        least_used = candidates.order_by(*_LEAST_USED_FIRST).limit(max(beyond, 0))
        keys.update(tx.run(least_used, name=name).scalars())
    return keys


def _is_expired(tx: Transaction, days: float) -> ColumnElement[bool]:
    return _row.last_used_at < int(tx.clock() - days * DAY)


def remove(change: Change, candidates: Sequence[Candidate]) -> int | None:
    """Remove the candidates that nobody has used since they were chosen, and return how many.

    Return None if only a chunk of their visitors' records went, so that the call must be repeated.
    """
    stored = change.load(candidate.key for candidate in candidates)
    untouched = []
    for candidate in candidates:
        sentence = stored[candidate.key]
        unused = (sentence.learned, sentence.last_used_at) == (
            candidate.learned,
            candidate.last_used_at,
        )
        if unused and not sentence.seeded and not sentence.pinned:
            untouched.append(sentence)
    return len(untouched) if edits.erase(change, untouched) else None


def prune(writer: Writer, collection: str, *, by_admin: bool = True) -> int:
    """Apply `retention_days` and `max_sentences`, and return how many sentences were removed.

    Sentences that arrive meanwhile wait for the next call, or a trickle of commits would never
    let this one end. Housekeeping is not recorded in the audit trail, and waits for no replica.
    """
    entry, removed = LoggedEdit("prune", {}), 0

    def step(change: Change, candidates: list[Candidate]) -> int | None:
        some = remove(change, candidates)
        if by_admin:
            entry.detail["sentences"] = removed + (some or 0)
            change.log.edits.append(entry)
        return some

    for choose in (expired, excess):
        more = True
        while more:
            with writer.database.read() as tx:
                candidates = choose(tx, collection_rows.one(tx, collection))
            for start in range(0, len(candidates), CHUNK):
                some = partial(step, candidates=candidates[start : start + CHUNK])
                removed += writer.change_in_steps(collection, some, show=False)
            more = len(candidates) == MOST_AT_ONCE
    if removed and by_admin:
        writer.show(collection)
    return removed


def prune_as_housekeeping(housekeeper: Housekeeper, due: list[CollectionRow]) -> None:
    for row in due:
        if not housekeeper.writer.closed:
            with logging_failures():
                prune(housekeeper.writer, row.collection, by_admin=False)
