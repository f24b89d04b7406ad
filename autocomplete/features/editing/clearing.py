"""Emptying a collection of all that it has learned or been given, while its rules stay."""

from sqlalchemy import bindparam

from autocomplete.core import tables
from autocomplete.core.change import Change, recorded
from autocomplete.core.edit_log import LoggedEdit
from autocomplete.core.sentence_rows import ALIVE, KeyRow
from autocomplete.core.writer import Writer
from autocomplete.db.transaction import CHUNK, select_rows
from autocomplete.features.contributions import tables as contributions_tables
from autocomplete.features.contributions.receipts import SEED
from autocomplete.features.editing import edits
from autocomplete.features.recent import tables as recent_tables

_key = tables.sentences.c.key
_NEXT = select_rows(tables.sentences, KeyRow).where(ALIVE, _key > bindparam("after")).order_by(_key)
_RECORDS = {
    contributions_tables.sources: (),
    contributions_tables.replaced_shares: (),
    contributions_tables.undoable_imports: (),
    recent_tables.recent: (),
    tables.idempotency: (),
    # A seed's record stays. Without it, rolling the seed back would take from later counts.
    contributions_tables.imports: (~contributions_tables.imports.c.digest.startswith(SEED),),
}


def remove_some_records(change: Change) -> bool | None:
    """Remove a chunk of the records of sources, imports and users. Return None if more remain."""
    for table, where in _RECORDS.items():
        if change.tx.remove_some(table, change.collection, *where) == CHUNK:
            return None
    return True


def remove_some_sentences(change: Change, after: str) -> list[str] | None:
    """Erase the next chunk of sentences, and return their keys. The pins of searches stay.

    Return None if only a chunk of their visitors' records went, so that the call must be repeated.
    """
    rows = change.tx.rows(_NEXT.limit(CHUNK), KeyRow, name=change.collection, after=after)
    keys = sorted(row.key for row in rows)
    sentences = list(change.load(keys).values())
    is_done = edits.erase(change, sentences, keep_pins=not change.settings.is_catalogue)
    return keys if is_done else None


def clear(writer: Writer, collection: str) -> int:
    """Remove all sentences and the records about them. Return how many sentences there were."""
    entry, cleared, after = LoggedEdit("clear", {}), 0, ""

    def remove_sentences(change: Change) -> list[str] | None:
        keys = remove_some_sentences(change, after)
        entry.detail["sentences"] = cleared + len(keys or ())
        return keys

    records = recorded(entry, remove_some_records)
    writer.change_in_steps(collection, records, show=False)
    step = recorded(entry, remove_sentences)
    while keys := writer.change_in_steps(collection, step, show=False):
        cleared, after = cleared + len(keys), keys[-1]
    writer.show(collection)
    return cleared
