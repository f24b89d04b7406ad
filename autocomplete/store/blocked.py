"""Which stored sentences are blocked. Blocks are matched in Python, so no index can say."""

from collections.abc import Iterable
from typing import NamedTuple

from autocomplete.model.sentences import FeedRow
from autocomplete.model.visibility import Rules, unmet_threshold
from autocomplete.store import feed
from autocomplete.store.checkpoints import Mark
from autocomplete.store.heads import Head
from autocomplete.store.records import ALIVE, may_hold
from autocomplete.store.transaction import Transaction


class Blocked(NamedTuple):
    """The sentences that a block hides and nothing else does, as of a mark."""

    policy: int
    mark: Mark
    keys: frozenset[str]


def find(tx: Transaction, head: Head, rules: Rules, earlier: Blocked | None) -> Blocked:
    """By a scan; or from the feed, given an earlier answer under the same rules."""
    name, blocks = head.collection, rules.blocklist.blocks
    keys: set[str] = set()
    pages: Iterable[list[FeedRow]] = ()
    same_rules = earlier and earlier.policy == head.policy
    if blocks and earlier and same_rules and feed.batches_after(tx, name, earlier.mark) is not None:
        keys, pages = set(earlier.keys), feed.rows_after(tx, name, earlier.mark.number)
    elif blocks:
        suspects = ALIVE & may_hold(tx.backend, rules.blocklist.telltales())
        pages = feed.scan(tx, name, FeedRow, suspects)
    for rows in pages:
        for row in rows:
            keys.discard(row.key)
            otherwise_shown = row.results != 0 and not unmet_threshold(rules.settings, row)
            if otherwise_shown and rules.blocklist.find(row.text or row.key):
                keys.add(row.key)
    return Blocked(head.policy, head.mark, frozenset(keys))
