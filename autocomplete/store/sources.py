"""Named sources, and what each has added to each sentence."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import bindparam

from autocomplete.errors import InvalidInputError
from autocomplete.model.details import Word
from autocomplete.results import Source
from autocomplete.store import schema, tags
from autocomplete.store.change import Change
from autocomplete.store.feed import PAGE
from autocomplete.store.imports import Imported
from autocomplete.store.records import Record
from autocomplete.store.schema import sourced
from autocomplete.store.transaction import Transaction, select_rows, to_json

MAX_SOURCES = 100


class Share(NamedTuple):
    """What a source says of one sentence."""

    spellings: dict[str, int]
    tags: dict[str, int]
    data: str = ""
    results: int | None = None


_NOTHING = Share({}, {})


def share_of(key: str, rows: Sequence[Imported]) -> str:
    """As it is stored: for most, only the count. Equal shares give equal texts."""
    if len(rows) == 1 and not rows[0].extras and rows[0].text == key:
        return str(rows[0].seeded + rows[0].learned)
    spellings: Counter[str] = Counter()
    under: Counter[str] = Counter()
    data, results = "", None
    for row in rows:
        spellings[row.text] += row.seeded + row.learned
        under.update(row.tag_counts())
        if row.extras:
            data = row.extras.data or data
            results = results if row.extras.results is None else row.extras.results
    return to_json(
        Share(dict(sorted(spellings.items())), dict(sorted(under.items())), data, results)
    )


def _parsed(key: str, stored: str | None) -> Share:
    if stored is None:
        return _NOTHING
    return Share({key: int(stored)}, {}) if stored.isdecimal() else Share(*json.loads(stored))


class Held(NamedTuple):
    key: str
    share: str | None
    """None stands for none."""


class _Row(NamedTuple):
    source: str
    key: str
    share: str


class _Source(NamedTuple):
    source: str
    sentences: int
    replaced_at: int


_SOURCES = select_rows(schema.sources, _Source).order_by(schema.sources.c.source)
_PAGE = (
    select_rows(sourced, Held)
    .where(sourced.c.source == bindparam("source"), sourced.c.key > bindparam("after"))
    .order_by(sourced.c.key)
    .limit(PAGE)
)


def every(tx: Transaction, name: str) -> list[Source]:
    return [
        Source(row.source, row.sentences, datetime.fromtimestamp(row.replaced_at, UTC))
        for row in tx.rows(_SOURCES, _Source, name=name)
    ]


def held(tx: Transaction, name: str, source: str) -> Iterator[Held]:
    """In the order of their keys."""
    after = ""
    while page := tx.rows(_PAGE, Held, name=name, source=source, after=after):
        after = page[-1].key
        yield from page


def replace_some(change: Change, source: str, wanted: Sequence[Held]) -> None:
    """It reads what is there under the lock, so doing it twice, or in a race, is harmless."""
    tx, name = change.tx, change.collection
    known = {row.source: row for row in tx.rows(_SOURCES, _Source, name=name)}
    if source not in known and len(known) >= MAX_SOURCES:
        raise InvalidInputError(f"A collection has at most {MAX_SOURCES} sources. Remove one.")
    rows = tx.lookup(sourced, _Row, name, [(source, each.key) for each in wanted])
    old = {row.key: row.share for row in rows}
    differing = {key: share for key, share in wanted if share != old.get(key)}
    shares = {key: _parsed(key, share) for key, share in differing.items()}
    tags.require(change, {tag for share in shares.values() for tag in share.tags})
    records = change.load(differing)
    bare = [
        key
        for key, new in shares.items()
        if _move(change, records[key], _parsed(key, old.get(key)), new)
    ]
    others = [(other, key) for other in known.keys() - {source} for key in bare]
    for row in tx.lookup(sourced, _Row, name, others):
        details = records[row.key].detailed()
        details.data = details.data or _parsed(row.key, row.share).data
    gone = tx.remove(
        sourced, name, [(source, key) for key, share in differing.items() if not share]
    )
    tx.upsert(
        sourced, name, [_Row(source, key, share) for key, share in differing.items() if share]
    )
    size = known[source].sentences if source in known else 0
    size += len(differing.keys() - old.keys()) - gone
    tx.upsert(schema.sources, name, [_Source(source, size, change.now)])


def _move(change: Change, record: Record, old: Share, new: Share) -> bool:
    """Returns whether the sentence lost its data, which another source may have too."""
    for sign, share in ((1, new), (-1, old)):  # In this order, so that it is never gone meanwhile.
        for spelling, count in share.spellings.items():
            record.add(spelling, seeded=sign * count)
        for tag, count in share.tags.items():
            record.tally(tag).seeded = max(record.tally(tag).seeded + sign * count, 0)
    if new.results != old.results and (new.results is not None or record.results == old.results):
        record.word = Word(new.results, change.moment)
    if new.data != old.data and (new.data or record.detailed().data == old.data):
        record.detailed().data = new.data
        return not new.data
    return False


def remove_if_empty(change: Change, source: str) -> bool:
    tx, name = change.tx, change.collection
    return not any(held(tx, name, source)) and bool(tx.remove(schema.sources, name, [(source,)]))


def release(change: Change, keys: Iterable[str]) -> None:
    """These sentences have lost their seeded counts, so the next replacement adds them anew."""
    if listed := list(keys):
        tx, name = change.tx, change.collection
        for row in tx.rows(_SOURCES, _Source, name=name):
            if gone := tx.remove(sourced, name, [(row.source, key) for key in listed]):
                tx.upsert(schema.sources, name, [row._replace(sentences=row.sentences - gone)])
