"""Pages of a collection's sentences. They are read from indexes, so a page needs no scan."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import ColumnElement, and_, func, or_, select, true, union_all

from autocomplete.core import sentence_rows
from autocomplete.core.counts import Tally
from autocomplete.core.details import parse_details
from autocomplete.core.rules import Rules, unmet_threshold
from autocomplete.core.sentence_rows import HAS_TAGS, SHOWN_TEXT, KeyRow, below_threshold, may_hold
from autocomplete.core.sentences import StoredSentence
from autocomplete.core.settings import CollectionSettings
from autocomplete.core.tables import LEARNED_ONLY, LISTED, NO_RESULTS, VOUCHED, sentences
from autocomplete.core.text import EXACT
from autocomplete.core.totals import Totals
from autocomplete.db.transaction import Transaction, keys_in, select_rows, to_json
from autocomplete.features.review.hidden import Group, HiddenSentences
from autocomplete.results import Order

R = TypeVar("R", bound=NamedTuple)

_row = sentences.c
_COUNT = _row.seeded + _row.learned
_MOST_ROWS_AT_ONCE = 200_000


class GroupFilter(NamedTuple):
    """Limits a list to these groups of sentences, such as the waiting or the blocked ones."""

    groups: Collection[Group]
    settings: CollectionSettings
    hidden: HiddenSentences

    def sizes(self) -> dict[Group, int]:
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
    """A part of a list that one index holds in order: its condition, and its sort columns."""

    where: ColumnElement[bool]
    descending: list[Any]


class _SearchedRow(NamedTuple):
    """The columns of a sentence that a `TextFilter` looks at."""

    key: str
    text: str | None
    details: str | None


class TextFilter:
    """Limits a list to the sentences that contain a text, or to the items that have its words.

    The text is compared as a prefix is, so "auswartiges" is found in "Auswärtiges Amt". An item may
    have each word in its id, its title or a keyword.
    """

    def __init__(self, typed: str, rules: Rules) -> None:
        self._matching = matching = rules.matching
        self._rules, clean = rules, matching.clean_prefix(typed)
        self._parts = [
            (matching.key(part), matching.fold_prefix(part) or matching.key(part))
            for part in (clean.split() if rules.is_catalogue else filter(None, [clean]))
        ]

    @property
    def is_on(self) -> bool:
        return bool(self._parts)

    def candidates(self, tx: Transaction) -> ColumnElement[bool]:
        """Return a condition that holds for at least the sentences that match.

        A database cannot fold text as we do, so `matches` has the last word.
        """
        return and_(true(), *(self._may_hold(tx, *part) for part in self._parts))

    def _may_hold(self, tx: Transaction, key: str, folded: str) -> ColumnElement[bool]:
        if self._rules.is_catalogue:
            columns = SHOWN_TEXT, _row.key, _row.details
            return or_(*(may_hold(tx.backend, [folded], each) for each in columns))
        holds = func.replace(_row.key, key, "") != _row.key
        return holds if self._matching is EXACT else holds | may_hold(tx.backend, [folded])

    def matches(self, row: _SearchedRow) -> bool:
        texts = [row.key]
        if self._rules.is_catalogue:
            texts += [row.text or "", *parse_details(row.details).keywords]
        return all(
            any(key in text or folded in self._matching.fold(text) for text in texts)
            for key, folded in self._parts
        )


class WaitingUnderATag(TextFilter):
    """Also limits it to the sentences that pass the thresholds, but not under one of their tags."""

    is_on = True

    def candidates(self, tx: Transaction) -> ColumnElement[bool]:
        return super().candidates(tx) & HAS_TAGS & ~below_threshold(self._rules.settings)

    def matches(self, row: _SearchedRow) -> bool:
        tags = parse_details(row.details).tags
        return bool(waiting_tags(tags, self._rules)) and super().matches(row)


def waiting_tags(tags: Mapping[str, Tally], rules: Rules) -> list[str]:
    """Return the tags whose counts miss a threshold. Those of a catalogue are only filters."""
    waiting = (tag for tag, own in tags.items() if unmet_threshold(rules.settings, own))
    return [] if rules.is_catalogue else sorted(waiting)


def page(
    tx: Transaction,
    collection: str,
    totals: Totals,
    *,
    order: Order,
    search: TextFilter,
    group_filter: GroupFilter | None,
    offset: int,
    limit: int,
) -> list[StoredSentence]:
    """Return up to `limit` sentences from `offset` on. Ties in the order are broken by key."""
    parts = _parts(tx, order, group_filter, totals)
    if not parts:
        return []
    parameters = {"name": collection, **(group_filter.parameters() if group_filter else {})}
    if search.is_on:
        read = partial(_rows, tx, parts, parameters, _SearchedRow, search.candidates(tx))
        matching = filter(search.matches, _in_growing_steps(read, offset + limit))
        keys = [row.key for row in islice(matching, offset, offset + limit)]
    else:  # The length of the list is known, and the nearer end is the quicker.
        length = sum(group_filter.sizes().values()) if group_filter else totals.sentences
        limit = min(limit, length - offset)
        backwards = offset > length // 2
        start = length - offset - limit if backwards else offset
        if limit <= 0:
            return []
        rows = _rows(tx, parts, parameters, KeyRow, true(), start, limit, backwards=backwards)
        keys = [row.key for row in rows]
    found = sentence_rows.read(tx, collection, keys)
    return [found[key] for key in keys]


def _in_growing_steps(read: Callable[[int, int], list[R]], step: int) -> Iterator[R]:
    """Yield all rows that `read(offset, limit)` gives, asking for more of them each time."""
    start = 0
    while True:
        step = min(step, _MOST_ROWS_AT_ONCE)
        rows = read(start, step)
        yield from rows
        if len(rows) < step:
            return
        start, step = start + step, step * 8


def _rows(
    tx: Transaction,
    parts: list[_Part],
    parameters: dict[str, str],
    kind: type[R],
    wanted: ColumnElement[bool],
    offset: int,
    limit: int,
    *,
    backwards: bool = False,
) -> list[R]:
    """Merge the parts, and return a slice of the rows that meet `wanted`.

    The first field of `kind` must be the key. With `backwards`, the offset counts from the end of
    the list. The rows are in the list's order either way.
    """

    def ordered(descending: list[Any], key: Any) -> list[Any]:
        return [*descending, key.desc()] if backwards else [*(c.desc() for c in descending), key]

    arms = []
    for where, descending in parts:
        labelled = [column.label(f"by_{n}") for n, column in enumerate(descending)]
        arm = select_rows(sentences, kind).add_columns(*labelled).where(where, wanted)
        arms.append(
            select(arm.order_by(*ordered(descending, _row.key)).limit(offset + limit).subquery())
        )
    merged = union_all(*arms).subquery()
    columns, width = list(merged.c), len(kind._fields)
    query = select(*columns[:width]).order_by(*ordered(columns[width:], merged.c.key))
    rows = tx.rows(query.offset(offset).limit(limit), kind, **parameters)
    return rows[::-1] if backwards else rows


def _parts(
    tx: Transaction, order: Order, group_filter: GroupFilter | None, totals: Totals
) -> list[_Part]:
    """Return the parts that together make up the list, leaving out groups that are empty."""

    def by(count: Any) -> list[Any]:
        return [count] if order == "count" else [_row.first_used_at, _row.change_number]

    if group_filter is None:
        if order == "newest":
            return [_Part(LISTED, by(_COUNT))]
        return [_Part(LISTED & VOUCHED, by(_COUNT)), _Part(LISTED & LEARNED_ONLY, by(_row.learned))]
    waiting = below_threshold(group_filter.settings) & (
        _row.learned <= totals.highest_below_threshold
    )
    usual = LISTED & ~keys_in(tx.backend, _row.key, "exceptions")
    indexed: dict[Group, _Part] = {
        "waiting": _Part(usual & waiting, by(_row.learned)),
        "no_results": _Part(usual & NO_RESULTS, by(_COUNT)),
        "pinned": _Part(LISTED & _row.pinned, by(_COUNT)),
    }
    parts = [indexed[group] for group in group_filter.sizes() if group in indexed]
    if group_filter.hidden.exceptions_in(group_filter.groups):
        parts.append(_Part(keys_in(tx.backend, _row.key, "added"), by(_COUNT)))
    return parts
