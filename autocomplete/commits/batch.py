"""Learning from commits: many requests in one transaction, each of them all or nothing."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from autocomplete.clock import DAY
from autocomplete.commits import contributions
from autocomplete.commits.contributions import CleanEvent
from autocomplete.db import schema
from autocomplete.db.transaction import Transaction, Wanted, to_json
from autocomplete.errors import AutocompleteError, ConflictError, InvalidInputError, SchemaError
from autocomplete.model.search_events import SearchEvent
from autocomplete.model.settings import unknown_collection
from autocomplete.results import Committed
from autocomplete.store import collection_rows, tags, visits
from autocomplete.store.change import Change
from autocomplete.store.ledger import Ledger, open_ledger
from autocomplete.store.recent import Histories, RecentRow
from autocomplete.store.sentence_rows import SentenceRow
from autocomplete.store.visits import VisitRow

IDEMPOTENCY_SECONDS = DAY


class CommitRequest(NamedTuple):
    uses: Sequence[SearchEvent]
    idempotency_key: str | None = None
    may_add_tags: bool = True
    only_if_public: bool = False


Answer = list[Committed] | AutocompleteError


class _Replay(NamedTuple):
    token: str
    fingerprint: str
    counts: str
    created_at: int


def learn(
    tx: Transaction,
    changes: Mapping[str, Change],
    requests: Mapping[str, Sequence[CommitRequest]],
    secret: str,
) -> dict[str, list[Answer]]:
    """An answer to each request, by collection. One that exists, but has no change, is left out."""
    answers: dict[str, list[Answer]] = {}
    if absent := requests.keys() - changes.keys():
        for name in absent - collection_rows.named(tx, absent).keys():
            answers[name] = [unknown_collection(name) for _ in requests[name]]
    lessons = {}
    for name, change in changes.items():
        try:
            lessons[name] = _Lesson(change, requests[name], secret)
        except SchemaError as error:
            answers[name] = [SchemaError(str(error)) for _ in requests[name]]
    each = lessons.items()
    tx.prefetch(
        Wanted(schema.sentences, SentenceRow, {n: [(k,) for k in own.keys] for n, own in each}),
        Wanted(schema.visits, VisitRow, {name: own.visits for name, own in each}),
        Wanted(schema.recent, RecentRow, {name: own.users for name, own in each}),
        Wanted(schema.tags, tags.TagRow, {n: [(tag,) for tag in own.tags] for n, own in each}),
        Wanted(schema.idempotency, _Replay, {name: own.replays.wanted for name, own in each}),
    )
    return answers | {name: lesson.learn() for name, lesson in lessons.items()}


class _Lesson:
    """The requests to one collection."""

    def __init__(self, change: Change, requests: Sequence[CommitRequest], secret: str) -> None:
        self._change, self._requests, self._secret = change, requests, secret
        self._cleaned = [_clean(change, request, secret) for request in requests]
        accepted = (use for clean in self._cleaned if isinstance(clean, list) for use in clean)
        uses = self._without_ignored(accepted)
        self.keys = dict.fromkeys(use.contribution.key for use in uses)
        self.visits = visits.keys_for(change.collection_row, (use.contribution for use in uses))
        self.users = list({(use.user,) for use in uses if use.user})
        self.tags = {tag for use in uses for tag in use.contribution.tags}
        self.replays = _Replays(change, requests)

    def _without_ignored(self, uses: Iterable[CleanEvent]) -> list[CleanEvent]:
        """Personal data that is ignored must not reach the database even as a query."""
        return [use for use in uses if not use.contribution.is_ignored(self._change.settings)]

    def learn(self) -> list[Answer]:
        """Answer the requests in order. A refused one gets its error and changes nothing."""
        with open_ledger(self._change, self.keys, self.visits, self._secret) as ledger:
            histories = Histories(self._change, self.users)
            self._register = tags.Register(self._change, self.tags)
            self.replays.load()
            answers = [
                self._answer(request, clean, ledger, histories)
                if isinstance(clean, list)
                else clean
                for request, clean in zip(self._requests, self._cleaned, strict=True)
            ]
        histories.save()
        self.replays.save()
        return answers

    def _answer(
        self, request: CommitRequest, uses: list[CleanEvent], ledger: Ledger, histories: Histories
    ) -> Answer:
        counts = self.replays.earlier_counts(request)
        if isinstance(counts, ConflictError):
            return counts
        if counts is None:
            wanted = [tag for use in self._without_ignored(uses) for tag in use.contribution.tags]
            try:
                self._register.require(wanted, may_add=request.may_add_tags)
            except InvalidInputError as error:
                return error
            counts = [self._count(use, ledger, histories) for use in uses]
            self.replays.remember(request, counts)
        answer = []
        for (contribution, _, _), count in zip(uses, counts, strict=True):
            sentence = self._change.sentences.get(contribution.key)
            shown = sentence if sentence and sentence.alive else contribution
            answer.append(Committed(shown.text, count))
        return answer

    def _count(self, use: CleanEvent, ledger: Ledger, histories: Histories) -> int:
        """Apply one commit. Return its sentence's new count, or 0 if the commit is ignored."""
        change, contribution = self._change, use.contribution
        if contribution.is_ignored(change.settings):
            return 0
        if ledger.apply(contribution).learned and not use.is_replayed:
            change.commits += 1
        if use.user:
            histories.add(use.user, contribution.key, contribution.text)
        return change.sentences[contribution.key].count


def _clean(
    change: Change, request: CommitRequest, secret: str
) -> list[CleanEvent] | AutocompleteError:
    if request.only_if_public and change.settings.private:
        return unknown_collection(change.collection)
    try:
        return [contributions.clean(change, use, secret) for use in request.uses]
    except InvalidInputError as error:
        return error


class _Replays:
    """Idempotency keys. Only hashes and counts are kept, so they outlive no deleted text."""

    def __init__(self, change: Change, requests: Sequence[CommitRequest]) -> None:
        self._change = change
        keys = {request.idempotency_key for request in requests}
        self._tokens = {key: change.collection_row.digest(f"key\0{key}") for key in keys if key}
        self.wanted = [(token,) for token in self._tokens.values()]
        self._known: dict[str, _Replay] = {}
        self._new: list[_Replay] = []

    def load(self) -> None:
        change = self._change
        rows = change.tx.lookup(schema.idempotency, _Replay, change.collection, self.wanted)
        oldest = change.now - IDEMPOTENCY_SECONDS
        self._known = {row.token: row for row in rows if row.created_at >= oldest}

    def _fingerprint(self, request: CommitRequest) -> str:
        # Without the visitor: a retry may come from another address.
        return self._change.collection_row.digest(
            to_json([(use.text, use.times, *use.tags) for use in request.uses])
        )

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
