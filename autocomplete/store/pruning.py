"""Choosing and removing the sentences that `retention_days` and `max_sentences` do not allow."""

from collections.abc import Sequence
from typing import NamedTuple

from autocomplete.clock import DAY
from autocomplete.store import edits, totals
from autocomplete.store.change import Change
from autocomplete.store.heads import Head
from autocomplete.store.schema import LEARNED_ONLY, sentences
from autocomplete.store.transaction import CHUNK, Transaction, select_rows

MOST_AT_ONCE = 100 * CHUNK


class Candidate(NamedTuple):
    key: str
    learned: int
    used_at: int


_row = sentences.c
_CANDIDATES = select_rows(sentences, Candidate).where(LEARNED_ONLY)


def expired(tx: Transaction, head: Head) -> list[Candidate]:
    if (days := head.parsed_settings.retention_days) is None:
        return []
    query = _CANDIDATES.where(_row.used_at < int(tx.clock() - days * DAY)).limit(MOST_AT_ONCE)
    return tx.rows(query, Candidate, name=head.collection)


def excess(tx: Transaction, head: Head) -> list[Candidate]:
    if (most := head.parsed_settings.max_sentences) is None:
        return []
    if (beyond := totals.current(tx, head).sentences - most) <= 0:
        return []
    least_used = _CANDIDATES.order_by(_row.learned, _row.used_at, _row.revision, _row.key)
    return tx.rows(least_used.limit(min(beyond, MOST_AT_ONCE)), Candidate, name=head.collection)


def remove(change: Change, candidates: Sequence[Candidate]) -> int | None:
    """Remove the candidates that nobody has used since they were chosen.

    Returns how many, or None if it must be repeated.
    """
    stored = change.load(candidate.key for candidate in candidates)
    untouched = []
    for candidate in candidates:
        sentence = stored[candidate.key]
        unused = (sentence.learned, sentence.last_used_at) == (candidate.learned, candidate.used_at)
        if unused and not sentence.seeded and not sentence.pinned:
            untouched.append(sentence)
    return len(untouched) if edits.erase(change, untouched) else None
