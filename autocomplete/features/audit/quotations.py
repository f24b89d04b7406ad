"""Erasing the texts of learned sentences from the audit trail, once those sentences are gone.

Every change that removes a sentence passes through here, whatever the reason. The entries stay, so
the trail still says who did something, and when.
"""

import json
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, bindparam, select

from autocomplete.core import sentence_rows
from autocomplete.core.collection_rows import CollectionRow
from autocomplete.core.edit_log import EditLog, LoggedEdit
from autocomplete.core.sentence_rows import SentenceRow
from autocomplete.core.text import FOLDED
from autocomplete.db.schema import in_collection
from autocomplete.db.transaction import Transaction, keys_in, select_rows, to_json
from autocomplete.features.audit import trail
from autocomplete.features.audit.tables import audit, audit_visitors
from autocomplete.features.blocks.tables import blocks
from autocomplete.features.guard.sensitive import is_sensitive

PLACEHOLDER = "(erased)"
"""What stands for an erased text in an entry that lists blocks, allowed words or synonyms."""

_LISTS = {"block": "blocks", "unblock": "blocks", "allow": "texts", "disallow": "texts"}
_LISTS |= {"apply_rules": "changes", "set_synonyms": "before after"}


class _ListingEntry(NamedTuple):
    """An entry that lists blocks, allowed words or synonyms."""

    at: int
    id: int
    action: str
    detail: str


_ONCE_LEARNED = select(audit.c.key).where(in_collection(audit), audit.c.learned).distinct()
_LISTING = select_rows(audit, _ListingEntry).where(audit.c.action.in_(list(_LISTS)))
_REWRITE = (
    audit.update()
    .where(in_collection(audit), audit.c.at == bindparam("when"), audit.c.id == bindparam("which"))
    .values(detail=bindparam("written"))
)


_ERASED = {"detail": to_json({"erased": True}), "key": None, "learned": None}


def write_without_erased(tx: Transaction, row: CollectionRow, log: EditLog) -> None:
    """Write a change's entries, and erase from all entries the learned sentences that are gone."""
    name = row.collection
    if log.removed and not row.is_catalogue:
        log.erased_texts |= _erase_removed(tx, name, log.removed, log.edits)
    for entry in log.edits:
        _erase_listed(entry.action, entry.detail, log.erased_texts)
    trail.write(tx, name, log.edits)
    if log.has_dropped:  # The entries stay for the operator, but without the sentences.
        _erase_entries(tx, name, audit.c.key.is_not(None))
        tx.run(audit.update().where(in_collection(audit)).values(dropped=True), name=name)
        _erase_at_a_drop(tx, row)


def _erase_entries(
    tx: Transaction, name: str, which: ColumnElement[bool], **parameters: str
) -> None:
    """Erase the sentence and the visitors from the entries that meet the condition."""
    erasure = audit.update().where(in_collection(audit), which).values(_ERASED)
    erased = tx.run(erasure.returning(audit.c.at, audit.c.id), name=name, **parameters).all()
    tx.remove(audit_visitors, name, list(map(tuple, erased)))


def _erase_removed(
    tx: Transaction, name: str, gone: Sequence[SentenceRow], pending: Sequence[LoggedEdit]
) -> set[str]:
    """Erase the texts that visitors may have written, among those of these removed sentences.

    `gone` holds the rows as they were, and `pending` the entries that are still to be written.
    Return the erased texts as `FOLDED` keys.
    """
    once_learned = set(tx.run(_ONCE_LEARNED, name=name).scalars())
    keys = {
        row.key
        for row in gone
        if row.learned or row.key in once_learned or is_sensitive(row.text or row.key)
    }
    if not keys:
        return set()
    folded = set(map(FOLDED.key, keys))
    about_them = keys_in(tx.backend, audit.c.key, "keys")
    _erase_entries(tx, name, about_them, keys=to_json([[key] for key in keys]))
    for entry in (each for each in pending if each.key in keys):
        count = (entry.detail.get("before") or {}).get("count")
        entry.detail = {"erased": True} | ({} if count is None else {"before": {"count": count}})
        entry.key, entry.visitors, entry.is_learned = None, (), False
    _erase_from_lists(tx, name, folded)
    # A block keeps its text, so the entry about its removal must know not to quote that.
    same_text = blocks.update().where(
        in_collection(blocks), keys_in(tx.backend, blocks.c.key, "keys")
    )
    tx.run(same_text.values(erased=True), name=name, keys=to_json([[k] for k in keys | folded]))
    return folded


def _erase_listed(action: str, detail: dict[str, Any], folded: Collection[str]) -> bool:
    """Erase these texts, and any sensitive ones, from the blocks or words that the detail lists.

    Return True if it listed any.
    """
    before = to_json(detail)

    def erased(item: Any) -> Any:
        if isinstance(item, str):
            return PLACEHOLDER if FOLDED.key(item) in folded or is_sensitive(item) else item
        if not isinstance(item, dict):
            return list(map(erased, item))
        field = "name" if action == "apply_rules" else "text"
        return item if item.get("rule") == "setting" else item | {field: erased(item[field])}

    detail |= {
        name: erased(detail[name]) for name in _LISTS.get(action, "").split() if name in detail
    }
    return to_json(detail) != before


def _erase_at_a_drop(tx: Transaction, row: CollectionRow) -> None:
    """Erase the listed texts that are learned sentences of a collection which is being dropped."""
    name, key = row.collection, row.text_rules.key
    details = (json.loads(each.detail) for each in tx.rows(_LISTING, _ListingEntry, name=name))
    stored = sentence_rows.read(tx, name, {key(text) for each in details for text in _texts(each)})
    _erase_from_lists(tx, name, {FOLDED.key(key) for key, each in stored.items() if each.learned})


def _texts(value: Any) -> Iterator[str]:
    """Yield every text in a JSON value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)


def _erase_from_lists(tx: Transaction, name: str, folded: Collection[str]) -> None:
    for row in tx.rows(_LISTING, _ListingEntry, name=name):
        if _erase_listed(row.action, detail := json.loads(row.detail), folded):
            tx.run(_REWRITE, name=name, when=row.at, which=row.id, written=to_json(detail))
