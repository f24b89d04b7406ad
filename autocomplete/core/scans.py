"""Named scans of a collection's sentences.

Each reads within the caller's snapshot, in key order and a page at a time.
"""

from collections.abc import Collection, Iterator

from autocomplete.core import feed
from autocomplete.core.entries import FeedRow
from autocomplete.core.sentence_rows import (
    ALIVE,
    HAS_TAGS_OR_PIN,
    KeyRow,
    SentenceRow,
    below_threshold,
    may_hold,
    misses_a_threshold,
)
from autocomplete.core.settings import CollectionSettings
from autocomplete.core.tables import SENSITIVE, sentences
from autocomplete.db.transaction import Transaction


def containing(tx: Transaction, name: str, substrings: Collection[str]) -> Iterator[list[FeedRow]]:
    """Yield at least the sentences whose folded form contains one of the substrings.

    A database cannot fold text as we do, so the caller must check each of them.
    """
    return feed.scan(tx, name, FeedRow, ALIVE & may_hold(tx.backend, substrings))


def sensitive(tx: Transaction, name: str) -> Iterator[list[FeedRow]]:
    """Yield at least the sentences whose text is sensitive. The caller must check each of them."""
    # Their keys are found first, because otherwise SQLite prefers a scan to the index.
    for keys in feed.scan(tx, name, KeyRow, SENSITIVE):
        yield tx.lookup(sentences, FeedRow, name, keys)


def below_either_threshold(
    tx: Transaction, name: str, old: CollectionSettings, new: CollectionSettings
) -> Iterator[list[FeedRow]]:
    """Yield the sentences that are below a threshold under the old settings or the new ones."""
    return feed.scan(tx, name, FeedRow, below_threshold(old) | below_threshold(new))


def may_be_waiting(
    tx: Transaction, name: str, settings: CollectionSettings
) -> Iterator[list[SentenceRow]]:
    """Yield the sentences whose counts do not let them pass, and all that have a pin."""
    return feed.scan(tx, name, SentenceRow, misses_a_threshold(settings) | sentences.c.pinned)


def with_tags_or_pin(tx: Transaction, name: str) -> Iterator[list[FeedRow]]:
    """Yield at least the sentences that have tags, or a pin with a start or an end.

    The columns alone do not say whether a threshold hides these.
    """
    return feed.scan(tx, name, FeedRow, HAS_TAGS_OR_PIN)
