"""Erasing the texts of learned sentences from the audit trail, once those sentences are gone.

Every change that removes a sentence passes through here, whatever the reason. The entries stay, so
the trail still says who did something, and when.
"""

import json
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import bindparam, select

from autocomplete.db.schema import audit, blocks, in_collection
from autocomplete.db.transaction import Transaction, keys_in, select_rows, to_json
from autocomplete.model.sensitive import is_sensitive
from autocomplete.model.text import FOLDED
from autocomplete.store.audit import ERASED, Entry
from autocomplete.store.sentence_rows import SentenceRow

PLACEHOLDER = "(erased)"
"""What stands for an erased text in an entry that lists blocks or allowed words."""

_LISTS = {"block": "blocks", "unblock": "blocks", "allow": "texts", "disallow": "texts"}
_LISTS |= {"apply_rules": "changes"}


class _ListingEntry(NamedTuple):
    """An entry that lists blocks or allowed words."""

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


def erase(
    tx: Transaction, name: str, gone: Sequence[SentenceRow], pending: Sequence[Entry]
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
    about_them = audit.update().where(
        in_collection(audit), keys_in(tx.backend, audit.c.key, "keys")
    )
    tx.run(about_them.values(ERASED), name=name, keys=to_json([[key] for key in keys]))
    for entry in (each for each in pending if each.key in keys):
        count = (entry.detail.get("before") or {}).get("count")
        entry.detail = {"erased": True} | ({} if count is None else {"before": {"count": count}})
        entry.key, entry.visitors, entry.is_learned = None, (), False
    for row in tx.rows(_LISTING, _ListingEntry, name=name):
        if erase_listed(row.action, detail := json.loads(row.detail), folded):
            tx.run(_REWRITE, name=name, when=row.at, which=row.id, written=to_json(detail))
    # A block keeps its text, so the entry about its removal must know not to quote that.
    same_text = blocks.update().where(
        in_collection(blocks), keys_in(tx.backend, blocks.c.key, "keys")
    )
    tx.run(same_text.values(erased=True), name=name, keys=to_json([[k] for k in keys | folded]))
    return folded


def erase_listed(action: str, detail: dict[str, Any], folded: Collection[str]) -> bool:
    """Erase these texts, and any sensitive ones, from the blocks or words that the detail lists.

    Return True if it listed any.
    """
    listed, has_erased = detail.get(_LISTS.get(action, ""), []), False
    for at, item in enumerate(listed):
        field = "name" if action == "apply_rules" else "text"
        text = item if isinstance(item, str) else item[field]
        is_setting = action == "apply_rules" and item["rule"] == "setting"
        if not is_setting and (FOLDED.key(text) in folded or is_sensitive(text)):
            listed[at] = PLACEHOLDER if isinstance(item, str) else item | {field: PLACEHOLDER}
            has_erased = True
    return has_erased
