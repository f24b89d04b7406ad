"""A collection's groups of synonyms: checking them, and storing them."""

import json
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

from sqlalchemy import func, select

from autocomplete.core.change import Change
from autocomplete.core.collection_rows import CollectionRow
from autocomplete.core.text import FOLDED
from autocomplete.db.schema import in_collection
from autocomplete.db.transaction import Transaction, to_json
from autocomplete.errors import InvalidInputError
from autocomplete.features.matching import tables
from autocomplete.features.matching.words import typed_words

MAX_GROUPS = 20_000
MAX_MEMBERS = 50
MAX_WORDS = 8
ARROW = "=>"
"""A member that makes a group one-way: those before it find those after it, but not the reverse."""

Groups = list[list[str]]


def clean_group(group: Iterable[str]) -> list[str]:
    """Return a group with its members cleaned, or raise InvalidInputError."""
    if isinstance(group, str) or not isinstance(group, Iterable):
        raise InvalidInputError('A group is a list of texts, such as ["sofa", "couch"].')
    members = list(map(FOLDED.clean, islice(group, MAX_MEMBERS + 1)))
    if len(members) > MAX_MEMBERS:
        raise InvalidInputError(f"A group holds at most {MAX_MEMBERS} synonyms. Split it.")
    typed, found = sides(members)
    if not (typed and found) or ARROW in found:
        raise InvalidInputError(f'Give synonyms, with at most one "{ARROW}" between them.')
    if not all(1 <= len(typed_words(FOLDED.fold(text))) <= MAX_WORDS for text in typed + found):
        raise InvalidInputError(f"A synonym has 1 to {MAX_WORDS} words. Change or remove it.")
    if len(members) < 2:
        raise InvalidInputError("A group needs two texts. Separate them with a comma.")
    return members


def sides(group: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the members of a group that may be typed, and the members that those find."""
    if ARROW not in group:
        return list(group), list(group)
    at = group.index(ARROW)
    return list(group[:at]), list(group[at + 1 :])


def clean_groups(groups: Iterable[Iterable[str]]) -> Groups:
    """Return the groups cleaned, or raise InvalidInputError with the bad group's number."""
    if not isinstance(groups, Iterable):
        raise InvalidInputError("Give a list of groups of synonyms, or the path of a file.")
    clean = []
    for number, group in enumerate(groups, 1):
        if number > MAX_GROUPS:
            raise InvalidInputError(f"The limit is {MAX_GROUPS:,} groups of synonyms. Give fewer.")
        try:
            clean.append(clean_group(group))
        except InvalidInputError as error:
            raise InvalidInputError(f"Group {number}: {error}") from None
    return clean


class _SynonymsRow(NamedTuple):
    """All of a collection's groups of synonyms, as one JSON value."""

    generation: int
    groups: str


_generation = tables.synonyms.c.generation
_SYNONYMS = select(tables.synonyms.c.groups).where(in_collection(tables.synonyms))
_SYNONYMS = _SYNONYMS.order_by(_generation.desc()).limit(1)
_GENERATION = select(func.max(_generation)).where(in_collection(tables.synonyms))


def synonyms(tx: Transaction, name: str) -> Groups:
    """Return the groups of synonyms that are in force."""
    groups: Groups = json.loads(tx.run(_SYNONYMS, name=name).scalar() or "[]")
    return groups


def set_synonyms(change: Change, groups: Groups, *, keep_old: bool = False) -> int:
    """Replace the synonyms with these clean groups, and return the number of groups.

    With `keep_old`, which migrations pass, `restore_synonyms` can bring the present ones back.
    """
    newest = change.tx.run(_GENERATION, name=change.collection).scalar() or 0
    row = _SynonymsRow(newest + 1 if keep_old else newest, to_json(groups))
    before = synonyms(change.tx, change.collection)
    change.tx.upsert(tables.synonyms, change.collection, [row])
    _note_new_synonyms(change, before, groups)
    return len(groups)


def restore_synonyms(change: Change) -> None:
    """Go back to the synonyms that `set_synonyms` last kept, if it kept any."""
    if newest := change.tx.run(_GENERATION, name=change.collection).scalar():
        before = synonyms(change.tx, change.collection)
        change.tx.remove(tables.synonyms, change.collection, [(newest,)])
        _note_new_synonyms(change, before, synonyms(change.tx, change.collection))


def _note_new_synonyms(change: Change, before: Groups, after: Groups) -> None:
    """Give the rules a new version, and record the groups that have gone and come."""
    change.bump_rules_version()
    old, new = (set(map(tuple, groups)) for groups in (before, after))
    if old != new:
        change.record("set_synonyms", before=sorted(old - new), after=sorted(new - old))


def as_a_list(tx: Transaction, name: str) -> dict[str, Any]:
    """Return the synonyms as a part of the collection's rules."""
    return {"synonyms": synonyms(tx, name)}


def copy(tx: Transaction, template: str, new: CollectionRow) -> None:
    """Give a new collection the synonyms of its template."""
    if groups := synonyms(tx, template):
        tx.upsert(tables.synonyms, new.collection, [_SynonymsRow(0, to_json(groups))])
