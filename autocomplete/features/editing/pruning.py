"""Choosing and removing the sentences that `retention_days` and `max_sentences` do not allow."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from autocomplete.clock import DAY
from autocomplete.core import collection_rows, totals
from autocomplete.core.change import Change
from autocomplete.core.collection_rows import CollectionRow
from autocomplete.core.edit_log import LoggedEdit
from autocomplete.core.housekeeper import Housekeeper, logging_failures
from autocomplete.core.settings import CollectionSettings
from autocomplete.core.tables import LEARNED_ONLY, sentences
from autocomplete.core.text import MAX_COUNT
from autocomplete.core.writer import Writer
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


def doomed(
    tx: Transaction, row: CollectionRow, settings: CollectionSettings, most: int = MAX_COUNT
) -> list[Candidate]:
    """Return up to so many of the sentences that these settings remove now.

    First go those that have been unused for `retention_days`, and then the least used ones beyond
    `max_sentences`. Seeded and pinned sentences count towards that limit, but are never chosen.
    """
    candidates, chosen = _CANDIDATES, []
    if settings.retention_days is not None:
        is_expired = _row.last_used_at < int(tx.clock() - settings.retention_days * DAY)
        chosen = tx.rows(candidates.where(is_expired).limit(most), Candidate, name=row.collection)
        candidates = candidates.where(~is_expired)
    if settings.max_sentences is not None:
        beyond = totals.current(tx, row).sentences - settings.max_sentences
        if (more := min(beyond, most) - len(chosen)) > 0:
            least_used = candidates.order_by(*_LEAST_USED_FIRST).limit(more)
            chosen += tx.rows(least_used, Candidate, name=row.collection)
    return chosen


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

    more = True
    while more:
        with writer.database.read() as tx:
            row = collection_rows.one(tx, collection)
            candidates = doomed(tx, row, row.parsed_settings, MOST_AT_ONCE)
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
