"""Idempotency keys, by which a repeated commit gets its first answer and counts nothing.

Only hashes and counts are stored, so these rows outlive no text that has been erased.
"""

import json
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from autocomplete.clock import DAY
from autocomplete.core import tables
from autocomplete.core.change import Change
from autocomplete.core.commits.events import CommitRequest, SearchEvent
from autocomplete.core.ledger import Wants
from autocomplete.db.transaction import to_json
from autocomplete.errors import ConflictError

IDEMPOTENCY_SECONDS = DAY
"""How long a key is remembered."""


class IdempotencyRow(NamedTuple):
    """The hash of a key, the hash of the commit that used it, and that commit's answer."""

    token: str
    fingerprint: str
    counts: str
    created_at: int


class IdempotencyKeys:
    """The keys that one change meets. Call `save` at its end."""

    def __init__(self, change: Change, keys: Iterable[str]) -> None:
        self._change = change
        self._tokens: dict[str | None, str] = {
            key: change.collection_row.digest(f"key\0{key}") for key in keys
        }
        self._row_keys = [(token,) for token in self._tokens.values()]
        self._new: list[IdempotencyRow] = []

    def wants(self) -> Wants:
        return [(tables.idempotency, IdempotencyRow, self._row_keys)]

    @cached_property
    def _known(self) -> dict[str, IdempotencyRow]:
        """The rows of those keys that have been used, and have not expired."""
        tx, name = self._change.tx, self._change.collection
        rows = tx.lookup(tables.idempotency, IdempotencyRow, name, self._row_keys)
        oldest = self._change.now - IDEMPOTENCY_SECONDS
        return {row.token: row for row in rows if row.created_at >= oldest}

    def earlier_counts(self, request: CommitRequest) -> list[int] | None:
        """Return the counts that the first commit with its key was told, or None if that is new.

        Raises ConflictError if that commit had other texts, counts or tags.
        """
        if (row := self._known.get(self._tokens[request.idempotency_key])) is None:
            return None
        if row.fingerprint != self._fingerprint(request.events):
            raise ConflictError(
                "This idempotency key was used for another commit. Use a new key for each."
            )
        return list(json.loads(row.counts))

    def remember(self, request: CommitRequest, counts: list[int]) -> None:
        """Note the answer to the first commit with its key."""
        token, fingerprint = (
            self._tokens[request.idempotency_key],
            self._fingerprint(request.events),
        )
        row = IdempotencyRow(token, fingerprint, to_json(counts), self._change.now)
        self._known[token] = row
        self._new.append(row)

    def save(self) -> None:
        """Write the keys that `remember` has noted."""
        self._change.tx.upsert(tables.idempotency, self._change.collection, self._new)

    def _fingerprint(self, events: Sequence[SearchEvent]) -> str:
        # The visitor is left out, because a retry may come from another address.
        described = [(event.text, event.times, *event.tags) for event in events]
        return self._change.collection_row.digest(to_json(described))
