"""Taking a tag away from sentences, with the counts under it."""

from copy import deepcopy
from functools import partial

from autocomplete.core import feed
from autocomplete.core.change import Change
from autocomplete.core.counts import Contribution
from autocomplete.core.details import parse_details
from autocomplete.core.entries import FeedRow
from autocomplete.core.ledger import erase_records, revert_all
from autocomplete.core.sentence_rows import HAS_TAGS
from autocomplete.core.writer import Writer
from autocomplete.db.database import SCAN_TIMEOUT
from autocomplete.db.transaction import CHUNK, Transaction
from autocomplete.features.tags import registry


def keys_with_tag(tx: Transaction, name: str, tag: str) -> list[str]:
    """Return the keys of all the sentences that are counted under the tag."""
    return [
        row.key
        for rows in feed.scan(tx, name, FeedRow, HAS_TAGS)
        for row in rows
        if tag in parse_details(row.details).tags
    ]


def drop(writer: Writer, collection: str, tag: str) -> bool:
    """Remove a tag from the collection and its sentences, and return True if it existed.

    The tag itself goes first, so that public commits can add no more to it.
    """
    existed = writer.change(collection, partial(registry.remove, tag=tag))
    with writer.database.read(SCAN_TIMEOUT) as tx:
        keys = keys_with_tag(tx, collection, tag)
    for start in range(0, len(keys), CHUNK):
        step = partial(untag, keys=keys[start : start + CHUNK], tag=tag)
        writer.change_in_steps(collection, step, show=False)
    writer.show(collection)
    return existed


def untag(change: Change, keys: list[str], tag: str) -> bool | None:
    """Remove the tag from these sentences. Return None if the call has to be repeated."""
    loaded = change.load(keys)
    sentences = [loaded[key] for key in keys]
    if not erase_records(change, sentences, tag):
        return None
    tagged = (each for each in sentences if tag in each.tags)
    revert_all(
        change, *(Contribution(key=s.key, tags={tag: deepcopy(s.tags[tag])}) for s in tagged)
    )
    return True
