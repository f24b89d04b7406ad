"""Pages of a collection's sentences, read from indexes so that their cost is the page's own."""

from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, func, select, union_all

from autocomplete.model.settings import CollectionSettings
from autocomplete.results import Only, Order
from autocomplete.store.records import Record, SentenceRow, below_threshold
from autocomplete.store.schema import (
    LEARNED_ONLY,
    LISTED,
    NO_RESULTS,
    VOUCHED,
    in_collection,
    sentences,
)
from autocomplete.store.totals import Totals
from autocomplete.store.transaction import Transaction, keys_in, to_json

_row = sentences.c
_COUNT = _row.seeded + _row.learned


class Narrowed(NamedTuple):
    """A list of only some groups. Those that are hidden do not overlap."""

    groups: Collection[Only]
    settings: CollectionSettings
    blocked: Collection[str] = ()
    """The keys of the blocked sentences that nothing else hides."""

    def sizes(self, totals: Totals) -> dict[Only, int]:
        sizes: dict[Only, int] = {
            "waiting": totals.below_threshold,
            "blocked": len(self.blocked),
            "no_results": totals.no_results,
            "pinned": totals.pinned,
        }
        return {group: sizes[group] for group in self.groups if sizes[group]}


class _Key(NamedTuple):
    key: str


class _Part(NamedTuple):
    """Rows that one index has in order."""

    where: ColumnElement[bool]
    descending: list[Any]


def page(
    tx: Transaction,
    collection: str,
    totals: Totals,
    *,
    order: Order,
    holding: str,
    narrowed: Narrowed | None,
    offset: int,
    limit: int,
) -> list[Record]:
    """Ties go by key. `holding` is a part of the key."""
    backwards = False
    if not holding:  # Then the length of the list is known, and the nearer end is the quicker.
        length = sum(narrowed.sizes(totals).values()) if narrowed else totals.sentences
        limit = min(limit, length - offset)
        if backwards := offset > length // 2:
            offset = length - offset - limit
    parts = _parts(tx, order, narrowed, totals)
    if limit <= 0 or not parts:
        return []

    def ordered(descending: list[Any], key: Any) -> list[Any]:
        return [*descending, key.desc()] if backwards else [*(c.desc() for c in descending), key]

    holds = [func.replace(_row.key, holding, "") != _row.key] if holding else []
    arms = []
    for where, descending in parts:
        labelled = [column.label(f"by_{n}") for n, column in enumerate(descending)]
        arm = select(_row.key, *labelled).where(in_collection(sentences), where, *holds)
        arms.append(
            select(arm.order_by(*ordered(descending, _row.key)).limit(offset + limit).subquery())
        )
    merged = union_all(*arms).subquery()
    key, *descending = merged.c
    query = select(key).order_by(*ordered(descending, key)).offset(offset).limit(limit)
    blocked = to_json([[key] for key in narrowed.blocked] if narrowed else [])
    keys = tx.rows(query, _Key, name=collection, rows=blocked)
    found = {row.key: row for row in tx.lookup(sentences, SentenceRow, collection, keys)}
    return [Record.from_row(found[key]) for (key,) in (keys[::-1] if backwards else keys)]


def _parts(tx: Transaction, order: Order, narrowed: Narrowed | None, totals: Totals) -> list[_Part]:
    def by(count: Any) -> list[Any]:
        return [count] if order == "count" else [_row.created_at, _row.revision]

    if narrowed is None:
        if order == "newest":
            return [_Part(LISTED, by(_COUNT))]
        return [_Part(LISTED & VOUCHED, by(_COUNT)), _Part(LISTED & LEARNED_ONLY, by(_row.learned))]
    waiting = below_threshold(narrowed.settings) & (_row.learned <= totals.most_below)
    parts: dict[Only, _Part] = {
        "waiting": _Part(LISTED & waiting, by(_row.learned)),
        "blocked": _Part(keys_in(tx.backend, _row.key), by(_COUNT)),
        "no_results": _Part(LISTED & NO_RESULTS, by(_COUNT)),
        "pinned": _Part(LISTED & _row.pinned, by(_COUNT)),
    }
    return [parts[group] for group in narrowed.sizes(totals)]
