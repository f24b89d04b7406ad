"""Pages of a collection's sentences, read from indexes so that their cost is the page's own."""

from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, func, select, union_all

from autocomplete.model.settings import CollectionSettings
from autocomplete.results import Order
from autocomplete.store.records import Record, SentenceRow, below_threshold
from autocomplete.store.schema import LEARNED_ONLY, LISTED, VOUCHED, in_collection, sentences
from autocomplete.store.totals import Totals
from autocomplete.store.transaction import Transaction, keys_in, to_json

_row = sentences.c
_COUNT = _row.seeded + _row.learned


class Hidden(NamedTuple):
    """Narrows a list to what these settings and blocks hide."""

    settings: CollectionSettings
    blocked: Collection[str]
    """The keys of the blocked sentences that no threshold hides."""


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
    hidden: Hidden | None,
    offset: int,
    limit: int,
) -> list[Record]:
    """Ties go by key. `holding` is a part of the key."""
    backwards = False
    if not holding:  # Then the length of the list is known, and the nearer end is the quicker.
        length = totals.below_threshold + len(hidden.blocked) if hidden else totals.sentences
        limit = min(limit, length - offset)
        if backwards := offset > length // 2:
            offset = length - offset - limit
    parts = _parts(tx, order, hidden, totals)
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
    blocked = to_json([[key] for key in hidden.blocked] if hidden else [])
    keys = tx.rows(query, _Key, name=collection, rows=blocked)
    found = {row.key: row for row in tx.lookup(sentences, SentenceRow, collection, keys)}
    return [Record.from_row(found[key]) for (key,) in (keys[::-1] if backwards else keys)]


def _parts(tx: Transaction, order: Order, hidden: Hidden | None, totals: Totals) -> list[_Part]:
    def by(count: Any) -> list[Any]:
        return [count] if order == "count" else [_row.created_at, _row.revision]

    if hidden is None:
        if order == "newest":
            return [_Part(LISTED, by(_COUNT))]
        return [_Part(LISTED & VOUCHED, by(_COUNT)), _Part(LISTED & LEARNED_ONLY, by(_row.learned))]
    parts = []
    if totals.below_threshold:
        below = below_threshold(hidden.settings) & (_row.learned <= totals.most_below)
        parts.append(_Part(LISTED & below, by(_row.learned)))
    if hidden.blocked:
        parts.append(_Part(keys_in(tx.backend, _row.key), by(_COUNT)))
    return parts
