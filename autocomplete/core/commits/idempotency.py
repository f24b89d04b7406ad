"""Idempotency keys, by which a repeated commit gets its first answer and counts nothing.

Only hashes and counts are stored, so these rows outlive no text that has been erased.
"""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from autocomplete.clock import DAY
from autocomplete.core import tables
from autocomplete.core.change import Change
from autocomplete.core.commits.events import SearchEvent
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
    """The keys that one change meets. Call `load` before using them, and `save` at the end."""

    def __init__(self, change: Change, keys: Iterable[str]) -> None:
        self._change = change
        self._tokens = {key: change.collection_row.digest(f"key\0{key}") for key in keys}
        self.row_keys = [(token,) for token in self._tokens.values()]
        """The primary keys of the rows that `load` reads."""
        self._known: dict[str, IdempotencyRow] = {}
        self._new: list[IdempotencyRow] = []

    def load(self) -> None:
        """Read the rows of those keys that have been used, and have not expired."""
        tx, name = self._change.tx, self._change.collection
        rows = tx.lookup(tables.idempotency, IdempotencyRow, name, self.row_keys)
        oldest = self._change.now - IDEMPOTENCY_SECONDS
        self._known = {row.token: row for row in rows if row.created_at >= oldest}

    def earlier_counts(self, key: str, events: Sequence[SearchEvent]) -> list[int] | None:
        """Return the counts that the key's first commit was told, or None if the key is new.

        Raises ConflictError if that commit had other texts, counts or tags.
        """
        if (row := self._known.get(self._tokens[key])) is None:
            return None
        if row.fingerprint != self._fingerprint(events):
            raise ConflictError(
                "This idempotency key was used for another commit. Use a new key for each."
            )
        return list(json.loads(row.counts))

    def remember(self, key: str, events: Sequence[SearchEvent], counts: list[int]) -> None:
        """Note the answer to the first commit with this key."""
        token = self._tokens[key]
        row = IdempotencyRow(token, self._fingerprint(events), to_json(counts), self._change.now)
        self._known[token] = row
        self._new.append(row)

    def save(self) -> None:
        """Write the keys that `remember` has noted."""
        self._change.tx.upsert(tables.idempotency, self._change.collection, self._new)

    def _fingerprint(self, events: Sequence[SearchEvent]) -> str:
        # The visitor is left out, because a retry may come from another address.
        described = [(event.text, event.times, *event.tags) for event in events]
        return self._change.collection_row.digest(to_json(described))
