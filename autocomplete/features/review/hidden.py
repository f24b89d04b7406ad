"""Which stored sentences are hidden, and why, for the admin's lists and totals.

`Rules.hidden_by` decides that, but running it on every sentence would be slow. For most sentences
its answer follows from their columns, which the database indexes and keeps totals of. This module
finds the exceptions: sentences that a block or the guard hides for their text, and those whose pin
is not in force.
"""

from collections.abc import Collection, Iterable, Mapping
from itertools import chain
from typing import Literal, NamedTuple

from autocomplete.core import feed, scans
from autocomplete.core.collection_rows import CollectionRow, FeedPosition
from autocomplete.core.entries import FeedRow
from autocomplete.core.rules import Rules, hidden_by_columns
from autocomplete.core.tables import LISTED, TIMED_PIN, sentences
from autocomplete.core.totals import Totals
from autocomplete.db.transaction import Transaction, select_rows
from autocomplete.features.blocks.screen import blocklist_of
from autocomplete.results import HiddenBy, Only

Group = Only | Literal["dormant"]
"""A sentence is dormant if it has nothing but a pin that is not in force."""

GROUPS: dict[HiddenBy | None, Group] = {
    "min_count": "waiting",
    "min_visitors": "waiting",
    "guard": "waiting",
    "block": "blocked",
    "no_results": "no_results",
}
"""The group in which the admin's lists show a sentence, by the reason that it is hidden."""

_row = sentences.c
# The order is that of the index of pins, so that the database uses it.
_TIMED_PINS = (
    select_rows(sentences, FeedRow)
    .where(LISTED & _row.pinned, TIMED_PIN)
    .order_by((_row.seeded + _row.learned).desc(), _row.key)
)


class Reasons(NamedTuple):
    """The group of a hidden sentence, and the one that its columns alone would give it."""

    actual: Group | None
    by_columns: Group | None


class HiddenTexts(NamedTuple):
    """The sentences that are hidden for their text, as of one feed position and rules version."""

    rules_version: int
    position: FeedPosition
    by_key: Mapping[str, Reasons]


class HiddenSentences(NamedTuple):
    """A collection's totals, and the sentences that those put in the wrong group."""

    totals: Totals
    exceptions: Mapping[str, Reasons]

    def sizes(self) -> dict[Group, int]:
        """Return the number of sentences in each group. Only pins are also in other groups."""
        totals = self.totals
        sizes: dict[Group, int] = {
            "waiting": totals.below_threshold,
            "blocked": 0,
            "dormant": 0,
            "no_results": totals.no_results,
            "pinned": totals.pinned,
        }
        for actual, by_columns in self.exceptions.values():
            for group, step in ((actual, 1), (by_columns, -1)):
                if group:
                    sizes[group] += step
        return sizes

    def exceptions_in(self, groups: Collection[Group]) -> list[str]:
        """Return the keys of the exceptions that belong to one of these groups."""
        return [key for key, each in self.exceptions.items() if each.actual in groups]


def find_texts(
    tx: Transaction, collection_row: CollectionRow, rules: Rules, earlier: HiddenTexts | None
) -> HiddenTexts:
    """Find the sentences that are hidden for their text, by a scan or from an earlier answer."""
    name, blocklist = collection_row.collection, blocklist_of(rules)
    found: dict[str, Reasons] = {}
    scanned = [
        scans.containing(tx, name, blocklist.required_substrings()) if blocklist.blocks else (),
        scans.sensitive(tx, name) if rules.settings.is_guarded else (),
    ]
    pages: Iterable[list[FeedRow]] = chain(*scanned)
    if blocklist.blocks and earlier and _can_catch_up(tx, collection_row, earlier):
        found, pages = dict(earlier.by_key), feed.rows_after(tx, name, earlier.position.number)
    for rows in pages:
        for row in rows:
            found.pop(row.key, None)
            text, is_alive = row.text or row.key, row.seeded or row.learned or row.pinned
            if is_alive and rules.text_hidden_by(text, bool(row.approved or row.pinned)):
                found[row.key] = _reasons(row, rules, tx.clock())
    return HiddenTexts(collection_row.rules_version, collection_row.position, found)


def _can_catch_up(tx: Transaction, collection_row: CollectionRow, earlier: HiddenTexts) -> bool:
    """Return True if the rules are unchanged and the feed has all that happened since."""
    if earlier.rules_version != collection_row.rules_version:
        return False
    return feed.changes_after(tx, collection_row.collection, earlier.position) is not None


def find(
    tx: Transaction, name: str, rules: Rules, totals: Totals, texts: HiddenTexts
) -> HiddenSentences:
    """Add the pins that are not in force to the sentences that are hidden for their text."""
    pins = tx.rows(_TIMED_PINS, FeedRow, name=name) if totals.pinned else []
    reasons = {row.key: _reasons(row, rules, tx.clock()) for row in pins}
    dormant = {key: each for key, each in reasons.items() if each.actual != each.by_columns}
    return HiddenSentences(totals, {**texts.by_key, **dormant})


def _reasons(row: FeedRow, rules: Rules, now: float) -> Reasons:
    """Return why the rules hide the sentence now, beside what its columns alone say."""
    actual = GROUPS.get(rules.hidden_by(row.text or row.key, row, row.pin, now))
    if actual == "waiting" and not (row.seeded or row.learned):
        actual = "dormant"
    return Reasons(actual, GROUPS.get(hidden_by_columns(rules.settings, row, row.pinned)))
