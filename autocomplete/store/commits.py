"""Learning from commits: many requests in one revision, each of them all or nothing."""

import ipaddress
import json
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from autocomplete.errors import AutocompleteError, ConflictError
from autocomplete.results import Committed
from autocomplete.rules.personal import holds_personal_data
from autocomplete.store import schema
from autocomplete.store.records import MAX_SPELLINGS, Record
from autocomplete.store.revision import Revision
from autocomplete.store.transaction import Row, to_json

IDEMPOTENCY_SECONDS = 24 * 3600


class Use(NamedTuple):
    text: str
    times: int
    visitor: str | None


class CommitRequest(NamedTuple):
    uses: Sequence[Use]
    idempotency_key: str | None = None


def visitor_name(visitor: str) -> str:
    """One name for one visitor: a single customer holds a whole IPv6 /64."""
    if ":" in visitor:
        with suppress(ValueError):
            address = ipaddress.IPv6Address(visitor.removesuffix("/64").partition("%")[0])
            return str(address.ipv4_mapped or ipaddress.IPv6Network((address, 64), strict=False))
    return visitor


def visitor_hash(revision: Revision, visitor: str, secret: str) -> str:
    return revision.digest(f"visitor\0{secret}\0{visitor_name(visitor)}")


class _Clean(NamedTuple):
    key: str
    text: str
    times: int
    visitor: str | None  # Its hash, and only where a setting needs it.
    ignored: bool


def learn(
    revision: Revision, requests: Sequence[CommitRequest], secret: str
) -> list[list[Committed] | AutocompleteError]:
    """Apply the requests in order. A refused one gets its error and changes nothing."""
    cleaned = [_clean(revision, request, secret) for request in requests]
    uses = [use for request in cleaned if isinstance(request, list) for use in request]
    records = revision.load(use.key for use in uses if not use.ignored)
    visits = _Visits(revision, uses)
    replays = _Replays(revision, requests)
    answers: list[list[Committed] | AutocompleteError] = []
    for request, clean in zip(requests, cleaned, strict=True):
        if not isinstance(clean, list):
            answers.append(clean)
            continue
        counts = replays.earlier_counts(request)
        if isinstance(counts, ConflictError):
            answers.append(counts)
            continue
        if counts is None:
            counts = [0 if use.ignored else visits.add(records[use.key], use) for use in clean]
            replays.remember(request, counts)
        answer = []
        for use, count in zip(clean, counts, strict=True):
            record = records.get(use.key)
            answer.append(Committed(record.text if record and record.alive else use.text, count))
        answers.append(answer)
    visits.save()
    replays.save()
    return answers


def _clean(
    revision: Revision, request: CommitRequest, secret: str
) -> list[_Clean] | AutocompleteError:
    matching, settings = revision.matching, revision.settings
    clean = []
    for text, times, visitor in request.uses:
        try:
            text = matching.clean(text)
        except AutocompleteError as error:
            return error
        tracked = visitor is not None and settings.tracks_visitors
        hashed = visitor_hash(revision, str(visitor), secret) if tracked else None
        ignored = settings.ignore_personal_data and holds_personal_data(text)
        clean.append(_Clean(matching.key(text), text, times, hashed, ignored))
    return clean


class _Visits:
    """What each visitor has added to each sentence."""

    def __init__(self, revision: Revision, uses: list[_Clean]) -> None:
        self._revision = revision
        keys = list({(use.key, use.visitor) for use in uses if use.visitor and not use.ignored})
        rows = revision.tx.lookup(
            schema.visits, "key, visitor, spellings", revision.collection, keys
        )
        self._stored = {(key, visitor): json.loads(added) for key, visitor, added in rows}
        self._changed: dict[tuple[str, str], dict[str, int]] = {}

    def add(self, record: Record, use: _Clean) -> int:
        """Count the use as far as its visitor may. Returns the sentence's count."""
        revision, times = self._revision, use.times
        if use.visitor:
            added = self._stored.setdefault((use.key, use.visitor), {})
            if (most := revision.settings.max_per_visitor) is not None:
                times = min(times, most - sum(added.values()))
                if times <= 0:
                    return record.count
            record.visitors += not added
            full = use.text not in added and len(added) >= MAX_SPELLINGS
            spelling = next(iter(added)) if full else use.text
            added[spelling] = added.get(spelling, 0) + times
            self._changed[use.key, use.visitor] = added
        record.add(use.text, learned=times)
        record.used_at = revision.now
        revision.commits += 1
        return record.count

    def save(self) -> None:
        revision = self._revision
        rows = [[*key, to_json(added), revision.now] for key, added in self._changed.items()]
        revision.tx.upsert(schema.visits, revision.collection, rows)


class _Replays:
    """Idempotency keys. Only hashes and counts are kept, so they outlive no deleted text."""

    def __init__(self, revision: Revision, requests: Sequence[CommitRequest]) -> None:
        self._revision = revision
        keys = {request.idempotency_key for request in requests}
        self._tokens = {key: revision.digest(f"key\0{key}") for key in keys if key}
        rows = revision.tx.lookup(
            schema.idempotency,
            "token, fingerprint, counts, created_at",
            revision.collection,
            [(token,) for token in self._tokens.values()],
        )
        self._known = {row[0]: row for row in rows if row[3] >= revision.now - IDEMPOTENCY_SECONDS}
        self._new: list[Row] = []

    def _fingerprint(self, request: CommitRequest) -> str:
        # Without the visitor: a retry may come from another address.
        return self._revision.digest(to_json([use[:2] for use in request.uses]))

    def earlier_counts(self, request: CommitRequest) -> list[int] | ConflictError | None:
        row = request.idempotency_key and self._known.get(self._tokens[request.idempotency_key])
        if not row:
            return None
        if row[1] != self._fingerprint(request):
            return ConflictError(
                "This idempotency key was used for another commit. Use a new key for each."
            )
        return list(json.loads(row[2]))

    def remember(self, request: CommitRequest, counts: list[int]) -> None:
        if request.idempotency_key:
            token = self._tokens[request.idempotency_key]
            row = [token, self._fingerprint(request), to_json(counts), self._revision.now]
            self._known[token] = row
            self._new.append(row)

    def save(self) -> None:
        self._revision.tx.upsert(schema.idempotency, self._revision.collection, self._new)
