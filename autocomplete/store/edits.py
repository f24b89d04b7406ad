"""What an admin does to sentences and blocks. Each function is the work of one revision."""

import json
from collections.abc import Sequence

from autocomplete.errors import InvalidInputError
from autocomplete.store import schema
from autocomplete.store.commits import visitor_hash
from autocomplete.store.records import Record
from autocomplete.store.revision import Revision
from autocomplete.store.transaction import CHUNK
from autocomplete.text import FOLDED


def erase(revision: Revision, records: Sequence[Record]) -> None:
    """Drop the records' counts, and with them what their visitors added."""
    for record in records:
        record.clear()
    revision.tx.remove(schema.visits, revision.collection, [(record.key,) for record in records])


def delete(revision: Revision, text: str) -> bool:
    record = revision.load_one(text)
    existed, record.pinned = record.alive, False
    erase(revision, [record])
    return existed


def set_count(revision: Revision, text: str, count: int) -> None:
    record = revision.load_one(text)
    erase(revision, [record])
    record.text, record.seeded = revision.matching.clean(text), count


def set_pinned(revision: Revision, text: str, pinned: bool) -> bool:
    record = revision.load_one(text)
    if not record.alive:
        record.text = revision.matching.clean(text)
    changed, record.pinned = record.pinned != pinned, pinned
    return changed


def add_seeds(revision: Revision, rows: Sequence[tuple[str, int]], sign: int = 1) -> None:
    """Add seeded counts of clean texts, or with a sign of -1 take them back."""
    key = revision.matching.key
    records = revision.load(key(text) for text, _ in rows)
    for text, count in rows:
        records[key(text)].add(text, seeded=sign * count)


def set_seeds(revision: Revision, rows: Sequence[tuple[str, int]]) -> None:
    """Make these the seeded counts of clean, distinct texts; what was learned stays."""
    key = revision.matching.key
    records = revision.load(key(text) for text, _ in rows)
    for text, count in rows:
        record = records[key(text)]
        record.add(text, seeded=count - record.seeded)


def forget_some(revision: Revision, visitor: str, secret: str) -> int:
    """Take back a chunk of the visitor's record. Returns the number of sentences."""
    hashed = visitor_hash(revision, visitor, secret)
    # Only indexed columns first: otherwise SQLite prefers a scan to the index.
    keys = revision.tx.select(
        "key, visitor",
        "autocomplete_visits WHERE collection = :collection AND visitor = :visitor"
        f" AND visitor <> '' LIMIT {CHUNK}",
        collection=revision.collection,
        visitor=hashed,
    )
    visits = revision.tx.lookup(schema.visits, "key, spellings", revision.collection, keys)
    records = revision.load(key for key, _ in visits)
    for key, added in visits:
        record = records[key]
        record.visitors = max(record.visitors - 1, 0)
        for spelling, times in json.loads(added).items():
            record.add(spelling, learned=-times)
    revision.tx.remove(schema.visits, revision.collection, keys)
    return len(visits)


def set_blocked(revision: Revision, texts: Sequence[str], exact: bool, blocked: bool) -> int:
    """Add or remove blocks. Returns how many that changed."""
    matching = revision.matching if exact else FOLDED
    blocks = {matching.key(text): text for text in map(matching.clean, texts)}
    if not exact and not all(map(FOLDED.fold, blocks)):
        raise InvalidInputError("A block needs a letter, digit or sign. Use an exact block.")
    tx, collection, keys = revision.tx, revision.collection, [(key, exact) for key in blocks]
    changed = tx.remove(schema.blocks, collection, keys)
    if blocked:
        tx.upsert(schema.blocks, collection, [(key, exact, text) for key, text in blocks.items()])
        changed = len(blocks) - changed
    if changed:
        revision.change_policy()
    return changed
