"""Adding the rules of a complete copy to those of the collection that it is imported into."""

import json
from dataclasses import replace
from math import inf
from typing import Any, NamedTuple

from autocomplete.core import totals
from autocomplete.core.change import Change
from autocomplete.core.collection_rows import CollectionRow
from autocomplete.core.settings import CollectionSettings
from autocomplete.db.transaction import Transaction
from autocomplete.features.blocks.lists import blocks_by_key
from autocomplete.features.matching.synonyms import clean_groups
from autocomplete.features.rules_file import applying, side_effects
from autocomplete.features.rules_file.rule_set import RuleSet

# Whoever may import may not be free to set these.
_NEVER_BROUGHT = ("phrases_from", "audit_days")


class Merge(NamedTuple):
    """A collection's rules before and after a copy's are added, and what to tell the admin."""

    old: RuleSet
    new: RuleSet
    notes: list[str]


def plan(tx: Transaction, row: CollectionRow, copied: RuleSet) -> Merge:
    """Return what the copy's rules would make of the collection's. None of those is removed.

    If the collection has sentences, nothing is taken over that could reveal or delete one.
    """
    old, is_used = applying.read(tx, row), totals.current(tx, row).sentences > 0
    given = copied.settings.model_dump(exclude_defaults=True)
    differing = {name: v for name, v in given.items() if v != getattr(old.settings, name)}
    left = {
        name: value
        for name, value in differing.items()
        if name in _NEVER_BROUGHT
        or (name == "private" and not value)
        or (is_used and _loosens_or_prunes(old.settings, name, value))
    }
    brought = {name: value for name, value in differing.items() if name not in left}
    groups = dict.fromkeys(map(tuple, [*old.synonyms, *copied.synonyms]))
    new = replace(
        old,
        settings=old.settings.changed(brought),
        blocks=blocks_by_key(copied.blocks.values(), old.matching) | old.blocks,
        allowed=old.allowed if is_used else copied.allowed | old.allowed,
        synonyms=clean_groups(groups),
    )
    return Merge(old, new, _notes(old, new, copied, brought, left))


def _loosens_or_prunes(own: CollectionSettings, name: str, value: Any) -> bool:
    """Return True if a value, which is not the default, would protect or keep less than `own`."""
    match name:
        case "min_count":
            return bool(value < own.min_count)
        case "min_visitors":
            return bool(value < side_effects.people_needed(own))
        case "max_per_visitor":
            return bool(value > (own.max_per_visitor or inf))
        case "accepts_commits":
            return own.accepts_commits == "nobody"
    return name == "guard" or name in side_effects.KEEPING


def _notes(
    old: RuleSet, new: RuleSet, copied: RuleSet, brought: dict[str, Any], left: dict[str, Any]
) -> list[str]:
    def listed(values: dict[str, Any]) -> list[str]:
        return [f"{name}={json.dumps(value)}" for name, value in values.items()]

    notes = [
        f"This complete copy also brings blocks ({len(new.blocks) - len(old.blocks):,}), allowed "
        f"words ({len(new.allowed) - len(old.allowed):,}), synonyms "
        f"({len(new.synonyms) - len(old.synonyms):,}) and settings "
        f"({', '.join(listed(brought)) or 'none'})."
    ]
    words = len(copied.allowed.keys() - new.allowed.keys())
    if not_brought := listed(left) + [f"its allowed words ({words:,})"] * bool(words):
        notes.append(f"It does not bring {', '.join(not_brought)}. Set those yourself if you want.")
    if copied.matching is not old.matching:
        notes.append(
            f'It is from a collection with matching="{copied.matching.name}", and this one has '
            f'"{old.matching.name}", so the two differ in which spellings are one sentence.'
        )
    return notes


def apply(change: Change, copied: RuleSet) -> None:
    """Add the copy's rules, by a plan that is made under the collection's lock."""
    merge = plan(change.tx, change.collection_row, copied)
    applying.exchange(change, merge.old, merge.new)
