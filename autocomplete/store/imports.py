"""Writing a file's rows in chunks, with a record of how far that has come."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

from sqlalchemy import bindparam

from autocomplete.clock import DAY
from autocomplete.errors import ConflictError
from autocomplete.model.details import Word
from autocomplete.model.rows import Exported, Row
from autocomplete.model.tuples import maker
from autocomplete.model.usage import Day, add_days
from autocomplete.model.uses import Use
from autocomplete.store import counting, schema, tags
from autocomplete.store.change import Change
from autocomplete.store.records import KeyRow, Record, Seed, SentenceRow
from autocomplete.store.transaction import Transaction, select_rows
from autocomplete.store.visits import Visits


class Extras(NamedTuple):
    """What few rows have."""

    tags: tuple[str, ...]
    data: str
    results: int | None
    exported: str | None
    """As JSON."""
    visitor: str | None = None


class Imported(NamedTuple):
    key: str
    text: str
    seeded: int
    learned: int
    at: float | None = None
    extras: Extras | None = None

    @classmethod
    def of(cls, row: Row, key: str, tags: tuple[str, ...], *, learned: bool) -> "Imported":
        """`tags` are added to the row's own."""
        text, times, own_tags, data, results, at, visitor, exported, _ = row
        share, extras = times if learned else exported.learned if exported else 0, None
        if tags or own_tags or data or results is not None or exported or visitor:
            stated = exported.model_dump_json(exclude_defaults=True) if exported else None
            extras = Extras(tuple(dict.fromkeys(own_tags + tags)), data, results, stated, visitor)
        return _imported((key, text, times - share, share, at, extras))

    def is_plain(self) -> bool:
        """Whether it holds only a seeded count."""
        return not (self.extras or self.at or self.learned)

    def tag_counts(self) -> dict[str, int]:
        if not self.extras:
            return {}
        own = {tag: t.seeded + t.learned for tag, t in _exported(self.extras).tag_counts.items()}
        return own | dict.fromkeys(self.extras.tags, self.seeded + self.learned)


_imported, _seed = maker(Imported), maker(Seed)
_NO_EXTRAS = Extras((), "", None, None)
_NOT_EXPORTED = Exported()


def _exported(extras: Extras) -> Exported:
    return Exported.model_validate_json(extras.exported) if extras.exported else _NOT_EXPORTED


class Progress(NamedTuple):
    """The first `done` rows of the file, as that reading gives them, are in the collection."""

    digest: str
    done: int
    reading: str | None


_key = attrgetter("key")
_KEYS_BETWEEN = (
    select_rows(schema.sentences, KeyRow)
    .where(schema.sentences.c.key >= bindparam("first"))
    .where(schema.sentences.c.key <= bindparam("last"))
    .order_by(schema.sentences.c.key)
    .limit(bindparam("most"))
)
_OF_RELEASE_1_0 = (
    select_rows(schema.imports, Progress).where(schema.imports.c.reading.is_(None)).limit(1)
)


def progress(tx: Transaction, collection: str, digest: str) -> Progress | None:
    found = tx.lookup(schema.imports, Progress, collection, [(digest,)])
    return found[0] if found and found[0].done else None


def starting_with(tx: Transaction, collection: str, start: str) -> list[Progress]:
    digest = schema.imports.c.digest
    query = select_rows(schema.imports, Progress).where(digest > start, digest < f"{start}~")
    return tx.rows(query, Progress, name=collection)


def swap(change: Change, old: Progress | None, new: Progress) -> None:
    """Unless another run has replaced the old record meanwhile."""
    if progress(change.tx, change.collection, new.digest) not in (old, new):
        raise overtaken(change.collection)
    change.tx.upsert(schema.imports, change.collection, [new])


def has_records_of_release_1_0(tx: Transaction, collection: str) -> bool:
    return bool(tx.rows(_OF_RELEASE_1_0, Progress, name=collection))


def stored_keys(tx: Transaction, collection: str, keys: Iterable[str]) -> set[str]:
    rows = tx.lookup(schema.sentences, SentenceRow, collection, [(key,) for key in keys])
    return {row.key for row in rows if Record.from_row(row).alive}


def overtaken(collection: str) -> ConflictError:
    return ConflictError(
        f'The import into "{collection}" is not complete: meanwhile the database was restored, the '
        "collection was made anew, or the file was imported in another way. Run it again."
    )


def advance(change: Change, start: Progress, done: int) -> bool:
    """Move the record on from `start`. False if another run of this import is past it already."""
    stored = progress(change.tx, change.collection, start.digest) or start._replace(done=0)
    if stored == start:
        change.tx.upsert(schema.imports, change.collection, [start._replace(done=done)])
        return True
    if stored.reading == start.reading and start.done < done <= stored.done:
        return False
    raise overtaken(change.collection)


def add(
    change: Change,
    rows: Sequence[Imported],
    visitor_secret: str = "",
    before_writing: Callable[[], object] = lambda: None,
) -> int:
    """Returns how many of the rows made a new sentence."""
    tags.require(change, {tag for row in rows if row.extras for tag in row.tag_counts()})
    seeds, rows = _new_seeds(change, rows)
    before_writing()
    change.add_seeds(seeds)
    records, fading = change.load(row.key for row in rows), change.fading
    added = len(seeds)
    if any(row.extras and row.extras.visitor for row in rows):
        named = [row for row in rows if row.extras and row.extras.visitor]
        added += _add_visits(change, named, visitor_secret)
        rows = [row for row in rows if not (row.extras and row.extras.visitor)]
    for row in rows:
        record, extras = records[row.key], row.extras or _NO_EXTRAS
        added += (new := not record.alive)
        if row.is_plain():
            record.add(row.text, row.seeded)
            continue
        exported = _exported(extras)
        at = min(row.at or exported.used_at or fading.now, fading.now)
        record.count_in(row.text, row.seeded, row.learned, extras.tags, at, fading)
        if row.at:
            record.used_at = max(record.used_at, int(at))
            if row.learned and change.settings.insight:
                add_days(record.use_of_days().days, {int(at) // DAY: Day(row.learned)})
                record.use_of_days().trim(change.now // DAY)
        if extras.data:
            record.detailed().data = extras.data
        if extras.results is not None and at >= min(record.word.at, fading.now):
            record.word = Word(extras.results, at)
        if extras.exported:
            _restore(record, exported, new=new)
    return added


def _new_seeds(change: Change, rows: Sequence[Imported]) -> tuple[list[Seed], Sequence[Imported]]:
    """The plain rows that make a new sentence by themselves, as most do; and the others."""
    if not (keys := Counter(map(_key, rows))):
        return [], rows
    span = {"first": min(keys), "last": max(keys), "most": len(keys)}
    stored = change.tx.rows(_KEYS_BETWEEN, KeyRow, name=change.collection, **span)
    if len(stored) == len(keys):  # There may be more.
        return [], rows
    keys.update(map(_key, stored))
    seeds, others = [], []
    for row in rows:
        if keys[key := row.key] == 1 and row.is_plain():
            seeds.append(_seed((key, None if row.text == key else row.text, row.seeded)))
        else:
            others.append(row)
    return seeds, others


def _add_visits(change: Change, rows: Sequence[Imported], secret: str) -> int:
    """As if each had been committed in its time."""
    uses, added = [], 0
    for row in rows:
        extras, at = row.extras or _NO_EXTRAS, min(row.at or change.moment, change.moment)
        use = Use(row.text, row.learned, extras.visitor, tuple(extras.tags), extras.results, at=at)
        uses.append(counting.clean(change, use, secret))
    records = change.load(each.key for each in uses)
    visits = Visits(
        change, {key for each in uses for key in counting.visit_keys(change, each)}, secret
    )
    for each in uses:
        added += not records[each.key].alive
        counting.count(change, visits, records[each.key], each)
    visits.save()
    return added


def _restore(record: Record, exported: Exported, *, new: bool) -> None:
    details = record.detailed()
    record.approved |= exported.approved
    if exported.pinned:
        record.pinned = True
        details.pin_start, details.pin_end = exported.pin_start, exported.pin_end
    # Not their sum: they may be the very visitors who are counted here.
    record.visitors = max(record.visitors, exported.visitors)
    for tag, counts in exported.tag_counts.items():
        if (tally := details.tags.setdefault(tag, counts)) is not counts:
            tally.seeded, tally.learned = (
                tally.seeded + counts.seeded,
                tally.learned + counts.learned,
            )
            tally.visitors = max(tally.visitors, counts.visitors)
    if new:
        record.spellings, record.usage = exported.spellings, exported.insight
        details.heat = exported.heat or details.heat


def take_back(change: Change, rows: Sequence[Imported]) -> None:
    """Data and results go if they are still the rows' own."""
    records, fading = change.load(row.key for row in rows), change.fading
    for row in rows:
        record, extras = records[row.key], row.extras or _NO_EXTRAS
        exported, at = _exported(extras), min(row.at or record.used_at, fading.now)
        record.count_in(row.text, -row.seeded, -row.learned, extras.tags, at, fading)
        for tag, counts in exported.tag_counts.items():
            tally = record.tally(tag)
            tally.seeded = max(tally.seeded - counts.seeded, 0)
            tally.learned = max(tally.learned - counts.learned, 0)
        record.pinned &= not exported.pinned
        if extras.data and record.detailed().data == extras.data:
            record.detailed().data = ""
        if extras.results is not None and record.results == extras.results:
            record.word = Word()
