"""Pages of a collection's sentences, read from indexes so that their cost is the page's own."""

from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, func, select, true, union_all

from autocomplete.db.schema import (
    LEARNED_ONLY,
    LISTED,
    NO_RESULTS,
    VOUCHED,
    in_collection,
    sentences,
)
from autocomplete.db.transaction import Transaction, keys_in, to_json
from autocomplete.model.settings import CollectionSettings
from autocomplete.model.stored_sentence import StoredSentence
from autocomplete.model.text import EXACT, Matching
from autocomplete.results import Only, Order
from autocomplete.store import sentence_rows
from autocomplete.store.hidden import Hidden
from autocomplete.store.sentence_rows import KeyRow, SentenceRow, below_threshold, may_hold
from autocomplete.store.totals import Totals

_row = sentences.c
_COUNT = _row.seeded + _row.learned
_MOST_KEYS_AT_ONCE = 200_000


class Narrowed(NamedTuple):
    """The part of the list that holds only these groups of sentences."""

    groups: Collection[Only]
    settings: CollectionSettings
    hidden: Hidden

    def sizes(self) -> dict[Only, int]:
        """Return the number of sentences in each of the groups that has any."""
        sizes = self.hidden.sizes()
        return {group: sizes[group] for group in self.groups if sizes[group]}

    def parameters(self) -> dict[str, str]:
        """Return the keys that `_parts` leaves out of the indexed groups, and those it adds."""
        keys = {
            "exceptions": self.hidden.exceptions,
            "added": self.hidden.exceptions_in(self.groups),
        }
        return {name: to_json([[key] for key in each]) for name, each in keys.items()}


class _Part(NamedTuple):
    """Rows that one index has in order."""

    where: ColumnElement[bool]
    descending: list[Any]


class Search:
    """A part of a sentence, compared as a prefix is: "auswartiges" is in "Auswärtiges Amt"."""

    def __init__(self, typed: str, matching: Matching) -> None:
        self._matching = matching
        self.key = matching.key(matching.clean_prefix(typed))
        self._folded = matching.fold_prefix(typed) or self.key

    def suspects(self, tx: Transaction) -> ColumnElement[bool]:
        """A database cannot fold as we do, so this is also true of other sentences."""
        holds = func.replace(_row.key, self.key, "") != _row.key
        return holds if self._matching is EXACT else holds | may_hold(tx.backend, [self._folded])

    def is_in(self, key: str) -> bool:
        return self.key in key or self._folded in self._matching.fold(key)


def page(
    tx: Transaction,
    collection: str,
    totals: Totals,
    *,
    order: Order,
    search: Search,
    narrowed: Narrowed | None,
    offset: int,
    limit: int,
) -> list[StoredSentence]:
    """Ties go by key."""
    parts = _parts(tx, order, narrowed, totals)
    if not parts:
        return []
    read = partial(_keys, tx, collection, parts, narrowed.parameters() if narrowed else {})
    if search.key:
        suspects = _in_growing_steps(partial(read, search.suspects(tx)), offset + limit)
        keys = list(islice(filter(search.is_in, suspects), offset, offset + limit))
    else:  # The length of the list is known, and the nearer end is the quicker.
        length = sum(narrowed.sizes().values()) if narrowed else totals.sentences
        limit = min(limit, length - offset)
        backwards = offset > length // 2
        start = length - offset - limit if backwards else offset
        keys = read(true(), start, limit, backwards=backwards) if limit > 0 else []
    rows = tx.lookup(sentences, SentenceRow, collection, [(key,) for key in keys])
    found = {row.key: row for row in rows}
    return [sentence_rows.from_row(found[key]) for key in keys]


def _in_growing_steps(read: Callable[[int, int], list[str]], step: int) -> Iterator[str]:
    start = 0
    while True:
        step = min(step, _MOST_KEYS_AT_ONCE)
        yield from (keys := read(start, step))
        if len(keys) < step:
            return
        start, step = start + step, step * 8


def _keys(
    tx: Transaction,
    collection: str,
    parts: list[_Part],
    parameters: dict[str, str],
    wanted: ColumnElement[bool],
    offset: int,
    limit: int,
    *,
    backwards: bool = False,
) -> list[str]:
    """In the list's order, also if `offset` counts from its end."""

    def ordered(descending: list[Any], key: Any) -> list[Any]:
        return [*descending, key.desc()] if backwards else [*(c.desc() for c in descending), key]

    arms = []
    for where, descending in parts:
        labelled = [column.label(f"by_{n}") for n, column in enumerate(descending)]
        arm = select(_row.key, *labelled).where(in_collection(sentences), where, wanted)
        arms.append(
            select(arm.order_by(*ordered(descending, _row.key)).limit(offset + limit).subquery())
        )
    merged = union_all(*arms).subquery()
    key, *descending = merged.c
    query = select(key).order_by(*ordered(descending, key)).offset(offset).limit(limit)
    rows = tx.rows(query, KeyRow, name=collection, **parameters)
    return [row.key for row in (rows[::-1] if backwards else rows)]


def _parts(tx: Transaction, order: Order, narrowed: Narrowed | None, totals: Totals) -> list[_Part]:
    def by(count: Any) -> list[Any]:
        return [count] if order == "count" else [_row.created_at, _row.revision]

    if narrowed is None:
        if order == "newest":
            return [_Part(LISTED, by(_COUNT))]
        return [_Part(LISTED & VOUCHED, by(_COUNT)), _Part(LISTED & LEARNED_ONLY, by(_row.learned))]
    waiting = below_threshold(narrowed.settings) & (_row.learned <= totals.most_below)
    usual = LISTED & ~keys_in(tx.backend, _row.key, "exceptions")
    indexed: dict[Only, _Part] = {
        "waiting": _Part(usual & waiting, by(_row.learned)),
        "no_results": _Part(usual & NO_RESULTS, by(_COUNT)),
        "pinned": _Part(LISTED & _row.pinned, by(_COUNT)),
    }
    parts = [indexed[group] for group in narrowed.sizes() if group in indexed]
    if narrowed.hidden.exceptions_in(narrowed.groups):
        parts.append(_Part(keys_in(tx.backend, _row.key, "added"), by(_COUNT)))
    return parts
