"""Learning from commits: many requests in one change, each of them all or nothing."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from autocomplete.clock import DAY
from autocomplete.errors import AutocompleteError, ConflictError
from autocomplete.results import Committed
from autocomplete.rules.personal import holds_personal_data
from autocomplete.store import schema
from autocomplete.store.change import Change
from autocomplete.store.records import Record
from autocomplete.store.transaction import to_json
from autocomplete.store.visits import VisitKey, Visits, visitor_hash

IDEMPOTENCY_SECONDS = DAY


class Use(NamedTuple):
    text: str
    times: int = 1
    visitor: str | None = None


class CommitRequest(NamedTuple):
    uses: Sequence[Use]
    idempotency_key: str | None = None


Answer = list[Committed] | AutocompleteError


class _Clean(NamedTuple):
    key: str
    text: str
    times: int
    visitor: str | None  # Its hash, and only where a setting needs it.
    ignored: bool


class _Replay(NamedTuple):
    token: str
    fingerprint: str
    counts: str
    created_at: int


def learn(change: Change, requests: Sequence[CommitRequest], secret: str) -> list[Answer]:
    """Apply the requests in order. A refused one gets its error and changes nothing."""
    cleaned = [_clean(change, request, secret) for request in requests]
    uses = [use for each in cleaned if isinstance(each, list) for use in each if not use.ignored]
    records = change.load(use.key for use in uses)
    visits = Visits(change, {VisitKey(use.key, use.visitor) for use in uses if use.visitor}, secret)
    replays = _Replays(change, requests)
    answers: list[Answer] = []
    for request, clean in zip(requests, cleaned, strict=True):
        if not isinstance(clean, list):
            answers.append(clean)
            continue
        counts = replays.earlier_counts(request)
        if isinstance(counts, ConflictError):
            answers.append(counts)
            continue
        if counts is None:
            counts = [0 if u.ignored else _count(change, visits, records[u.key], u) for u in clean]
            replays.remember(request, counts)
        answer = []
        for use, count in zip(clean, counts, strict=True):
            record = records.get(use.key)
            answer.append(Committed(record.text if record and record.alive else use.text, count))
        answers.append(answer)
    visits.save()
    replays.save()
    return answers


def _clean(change: Change, request: CommitRequest, secret: str) -> list[_Clean] | AutocompleteError:
    matching, settings = change.matching, change.settings
    clean = []
    for use in request.uses:
        try:
            text = matching.clean(use.text)
        except AutocompleteError as error:
            return error
        hashed = None
        if use.visitor is not None and settings.tracks_visitors:
            hashed = visitor_hash(change, use.visitor, secret)
        ignored = settings.ignore_personal_data and holds_personal_data(text)
        clean.append(_Clean(matching.key(text), text, use.times, hashed, ignored))
    return clean


def _count(change: Change, visits: Visits, record: Record, use: _Clean) -> int:
    """Count the use as far as its visitor may. Returns the sentence's count."""
    times = visits.admit(record, use.visitor, use.text, use.times) if use.visitor else use.times
    if times:
        record.add(use.text, learned=times)
        record.used_at = change.now
        change.commits += 1
    return record.count


class _Replays:
    """Idempotency keys. Only hashes and counts are kept, so they outlive no deleted text."""

    def __init__(self, change: Change, requests: Sequence[CommitRequest]) -> None:
        self._change = change
        keys = {request.idempotency_key for request in requests}
        self._tokens = {key: change.digest(f"key\0{key}") for key in keys if key}
        wanted = [(token,) for token in self._tokens.values()]
        rows = change.tx.lookup(schema.idempotency, _Replay, change.collection, wanted)
        oldest = change.now - IDEMPOTENCY_SECONDS
        self._known = {row.token: row for row in rows if row.created_at >= oldest}
        self._new: list[_Replay] = []

    def _fingerprint(self, request: CommitRequest) -> str:
        # Without the visitor: a retry may come from another address.
        return self._change.digest(to_json([(use.text, use.times) for use in request.uses]))

    def earlier_counts(self, request: CommitRequest) -> list[int] | ConflictError | None:
        row = request.idempotency_key and self._known.get(self._tokens[request.idempotency_key])
        if not row:
            return None
        if row.fingerprint != self._fingerprint(request):
            return ConflictError(
                "This idempotency key was used for another commit. Use a new key for each."
            )
        return list(json.loads(row.counts))

    def remember(self, request: CommitRequest, counts: list[int]) -> None:
        if request.idempotency_key:
            token = self._tokens[request.idempotency_key]
            row = _Replay(token, self._fingerprint(request), to_json(counts), self._change.now)
            self._known[token] = row
            self._new.append(row)

    def save(self) -> None:
        self._change.tx.upsert(schema.idempotency, self._change.collection, self._new)
