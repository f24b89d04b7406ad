"""All that a collection holds on one person: showing it, and erasing it."""

from datetime import UTC, datetime
from typing import NamedTuple

from autocomplete.core import sentence_rows
from autocomplete.core.collection_rows import CollectionRow
from autocomplete.core.sentences import StoredSentence
from autocomplete.core.text import FOLDED
from autocomplete.db.transaction import Transaction
from autocomplete.errors import ConflictError
from autocomplete.features.audit import trail
from autocomplete.features.blocks import lists
from autocomplete.features.guard.sensitive import is_sensitive
from autocomplete.features.insight import counting
from autocomplete.features.insight.daily_stats import DailyStats, day_totals
from autocomplete.features.matching import synonyms
from autocomplete.features.recent import latest
from autocomplete.features.visitors import records
from autocomplete.features.visitors.hashing import has_other_secrets, visitor_hash
from autocomplete.features.visitors.records import Visit
from autocomplete.results import Contribution, Leftover, RecentSearch, VisitorData


class Person(NamedTuple):
    """An address or an id, with the `visitor_secret` that it is hashed with."""

    name: str
    secret: str

    def as_visitor(self, collection_row: CollectionRow) -> str:
        """Return the hash under which the collection keeps this person's visitor's records."""
        return visitor_hash(collection_row, self.name, self.secret)

    def as_user(self, collection_row: CollectionRow) -> str:
        """Return the hash under which the collection keeps this person's recent searches."""
        return latest.user_hash(collection_row, self.name, self.secret)


def is_on_record(tx: Transaction, collection_row: CollectionRow, person: Person) -> bool:
    """Return True if a visitor's record, recent searches or the audit trail know the person."""
    name, visitor = collection_row.collection, person.as_visitor(collection_row)
    return bool(
        records.has_any(tx, name, visitor)
        or trail.of_visitor(tx, name, visitor)
        or latest.stored(tx, name, person.as_user(collection_row))
    )


def leftovers(tx: Transaction, collection_row: CollectionRow, person: Person) -> list[Leftover]:
    """Return what holds one of the person's texts, and will still do so once they are forgotten.

    Those are an admin's decisions, which only an admin should undo.
    """
    if collection_row.is_catalogue:  # People pick items, and write none of their texts.
        return []
    name, visitor = collection_row.collection, person.as_visitor(collection_row)
    recorded = {key for key, _ in records.of_visitor(tx, name, visitor)}
    quoted = {key for key, _ in trail.of_visitor(tx, name, visitor)}
    searches = latest.stored(tx, name, person.as_user(collection_row))
    keys = recorded | quoted | {collection_row.text_rules.key(search.text) for search in searches}
    left = []
    for key, sentence in sorted(sentence_rows.read(tx, name, keys).items()):
        if sentence.pinned:
            left.append(Leftover(name, "pin", sentence.text))
        if sentence.count and key in quoted - recorded:
            left.append(Leftover(name, "count", sentence.text))
    texts = set(map(FOLDED.key, keys))

    def is_theirs(listed: str) -> bool:
        key = FOLDED.key(listed)
        return key in texts or (is_sensitive(listed) and any(key in text for text in texts))

    for block in lists.blocks(tx, name):
        if is_theirs(block.text):
            left.append(Leftover(name, "exact block" if block.exact else "block", block.text))
    left += [Leftover(name, "allowed", text) for text in filter(is_theirs, lists.allowed(tx, name))]
    members = {text for group in synonyms.synonyms(tx, name) for text in group}
    return left + [Leftover(name, "synonym", text) for text in sorted(filter(is_theirs, members))]


def require_findable(tx: Transaction, among: list[CollectionRow], person: Person) -> None:
    """Raise ConflictError if a person without a record may still have added something.

    That is so if records were made with another secret, or if none of the collections keeps any.
    """
    for collection_row in among:
        if has_other_secrets(tx, collection_row, person.secret):
            raise ConflictError(
                f'Nothing was erased: "{collection_row.collection}" has visitors\' records that '
                "were made with another visitor_secret, and cannot be found with this one. Give "
                "every process the same."
            )
    settings = [collection_row.parsed_settings for collection_row in among]
    if among and not any(each.tracks_visitors or each.user_history for each in settings):
        which = f'"{among[0].collection}" does not' if len(among) == 1 else "the collections do not"
        raise ConflictError(
            f"Nothing was erased: {which} record visitors, so their commits cannot be told "
            "apart. Delete the sentences. To record visitors from now on, set max_per_visitor, or "
            "let the guard apply."
        )


def data_on(tx: Transaction, collection_row: CollectionRow, person: Person) -> VisitorData | None:
    """Return all that the collection holds on the person, or None if it holds nothing."""
    name = collection_row.collection
    searches = latest.stored(tx, name, person.as_user(collection_row))
    visitor = person.as_visitor(collection_row)
    visits, entries = records.of_visitor(tx, name, visitor), trail.of_visitor(tx, name, visitor)
    if not (searches or visits or entries):
        return None
    sentences = sentence_rows.read(tx, name, [key for key, _ in visits])
    stats = counting.of_sentences(tx, name, sentences, visitor)
    return VisitorData(
        name,
        [RecentSearch(each.text, _time(each.at)) for each in searches],
        [
            _described(collection_row, sentences[key], visits[key, visitor], stats[key])
            for key in sorted(sentences)
        ],
        [entry for _, entry in entries],
    )


def _described(
    collection_row: CollectionRow, sentence: StoredSentence, visit: Visit, stats: DailyStats
) -> Contribution:
    """Return a visitor's record of a sentence as the API shows it."""
    added, reports = visit.added, visit.own_reports(sentence)
    return Contribution(
        text=sentence.text,
        count=added.learned,
        spellings={text: times for text, times in added.spellings.items() if text and times},
        tags={tag: tally.learned for tag, tally in sorted(added.tags.items())},
        unanswered=sorted(stats.misses),
        results=reports[-1].results if reports else None,
        days=day_totals(stats.days),
        used_at=_time(visit.used_at),
        id=sentence.key if collection_row.is_catalogue else None,
    )


def _time(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
