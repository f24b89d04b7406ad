"""All that a collection holds on one person: showing it, and erasing it."""

from datetime import UTC, datetime
from typing import NamedTuple

from autocomplete.errors import ConflictError
from autocomplete.model.usage import day_totals
from autocomplete.results import Contribution, RecentSearch, VisitorData
from autocomplete.store import recent, schema, visits
from autocomplete.store.change import Change
from autocomplete.store.heads import Head
from autocomplete.store.records import Record, SentenceRow
from autocomplete.store.transaction import Transaction
from autocomplete.store.visits import Visit


class Person(NamedTuple):
    """An address or an id."""

    name: str
    secret: str

    def as_visitor(self, head: Head) -> str:
        return visits.visitor_hash(head, self.name, self.secret)

    def as_user(self, head: Head) -> str:
        return recent.user_hash(head, self.name, self.secret)


def is_on_record(tx: Transaction, head: Head, person: Person) -> bool:
    name = head.collection
    return bool(
        visits.some_keys_of(tx, name, person.as_visitor(head))
        or recent.stored(tx, name, person.as_user(head))
    )


def forget_some(change: Change, person: Person) -> set[str]:
    """Erase a chunk of the record. Returns the keys of the sentences that it named."""
    head = change.head
    searched = recent.erase(change, person.as_user(head))
    return searched | visits.take_back_some(change, person.as_visitor(head))


def require_findable(tx: Transaction, among: list[Head], person: Person) -> None:
    """Raise if somebody who has no record there may have added something all the same."""
    for head in among:
        if visits.has_other_secrets(tx, head, person.secret):
            raise ConflictError(
                f'Nothing was erased: "{head.collection}" has visitors\' records that were made '
                "with another visitor_secret, and cannot be found with this one. Give every "
                "process the same."
            )
    settings = [head.parsed_settings for head in among]
    if among and not any(each.tracks_visitors or each.user_history for each in settings):
        which = f'"{among[0].collection}" does not' if len(among) == 1 else "the collections do not"
        raise ConflictError(
            f"Nothing was erased: {which} record visitors, so their commits cannot be told "
            "apart. Delete the sentences, and set min_visitors or max_per_visitor to record."
        )


def data_on(tx: Transaction, head: Head, person: Person) -> VisitorData | None:
    name = head.collection
    searches = recent.stored(tx, name, person.as_user(head))
    own = visits.all_of(tx, name, person.as_visitor(head))
    if not (searches or own):
        return None
    keys = sorted({(visits.sentence_key(each.key),) for each in own})
    rows = {row.key: row for row in tx.lookup(schema.sentences, SentenceRow, name, keys)}
    by_subject = {key.key: visit for key, visit in own.items()}
    return VisitorData(
        name,
        [RecentSearch(each.text, _time(each.at)) for each in searches],
        [
            _contribution(head, Record.from_row(rows[key]), by_subject)
            for [key] in keys
            if key in rows
        ],
    )


def _contribution(head: Head, record: Record, own: dict[str, Visit]) -> Contribution:
    key, visit = record.key, own.get(record.key, Visit())
    tags = {tag: visits.tag_key(key, tag) for tag in record.detailed().tags}
    misses = {typed: visits.miss_key(head, key, typed) for typed in record.use_of_days().misses}
    gave_results = visit.effects.word and visit.effects.word == record.word.id
    return Contribution(
        text=record.text,
        count=visit.times,
        spellings={text: times for text, times in visit.spellings.items() if times},
        tags={tag: own[subject].times for tag, subject in tags.items() if subject in own},
        unanswered=[typed for typed, subject in misses.items() if subject in own],
        results=record.results if gave_results else None,
        days=day_totals(visit.effects.days),
        used_at=_time(visit.used_at),
    )


def _time(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
