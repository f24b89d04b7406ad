"""Adding and removing blocks, which a caller may give as texts or as `Block` objects."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from heapq import nsmallest

from autocomplete.core import collection_rows, scans
from autocomplete.core.entries import Entry
from autocomplete.core.rules import Rules, index_entries_of
from autocomplete.core.writer import Replicas, Writer
from autocomplete.db.database import SCAN_TIMEOUT
from autocomplete.db.transaction import Transaction
from autocomplete.features.blocks import lists
from autocomplete.features.blocks.lists import blocks_by_key
from autocomplete.features.blocks.screen import blocklist_of
from autocomplete.results import Block, Blocked

_EXAMPLES = 5

Given = str | Block | Iterable[str | Block]


def add(writer: Writer, collection: str, given: Given, *, exact: bool, dry_run: bool) -> Blocked:
    """Work out what the blocks would hide, and then add them unless this is a dry run."""
    blocks = _as_blocks(given, exact)
    preview = _preview(writer, collection, blocks)
    if dry_run:
        return preview
    edit = partial(lists.set_blocks, blocks=blocks, blocked=True)
    return Blocked(writer.change(collection, edit), preview.hides, preview.examples)


def remove(writer: Writer, collection: str, given: Given, *, exact: bool) -> int:
    """Remove the blocks, and return how many of them existed."""
    edit = partial(lists.set_blocks, blocks=_as_blocks(given, exact), blocked=False)
    return writer.change(collection, edit)


def _as_blocks(given: Given, exact: bool) -> list[Block]:
    """Return a list of blocks. With `exact` all are exact, and otherwise those that say so."""
    items = [given] if isinstance(given, str | Block) else given
    blocks = (each if isinstance(each, Block) else Block(each, exact=False) for each in items)
    return [Block(block.text, bool(exact or block.exact)) for block in blocks]


def _preview(writer: Writer, name: str, blocks: Sequence[Block]) -> Blocked:
    """Return how many of the blocks are new and what they would hide, and change nothing.

    Exact and phrase blocks may be mixed, and a sentence that several of them hide counts once.
    Raises InvalidInputError for a text that cannot be a block.
    """
    with writer.database.read(SCAN_TIMEOUT) as tx:
        rules = collection_rows.rules_of(tx, collection_rows.one(tx, name))
        wanted = blocks_by_key(blocks, rules.matching)
        stored = blocks_by_key(blocklist_of(rules).blocks, rules.matching)
        new = blocklist_of(rules).with_blocks(wanted[key] for key in wanted.keys() - stored)
        if not new.blocks:
            return Blocked(0)
        candidates = visible_containing(writer.replicas, tx, name, rules, new.required_substrings())
        matched = {entry.key: entry for entry in candidates if new.find(entry.text)}
    examples = [entry.text for entry in nsmallest(_EXAMPLES, matched.values())]
    return Blocked(len(new.blocks), len(matched), examples)


def visible_containing(
    replicas: Replicas, tx: Transaction, name: str, rules: Rules, substrings: set[str]
) -> Iterator[Entry]:
    """Yield at least the visible sentences whose folded form contains one of the substrings.

    A replica that is loaded is used, because it is far quicker to search than the database.
    """
    replica = replicas.replicas.get(name)
    if replica and replica.is_complete:
        return replica.index.entries_containing(substrings)
    shown = (
        index_entries_of(row, rules, rules.ranking, tx.clock())
        for rows in scans.containing(tx, name, substrings)
        for row in rows
    )
    return (each.entry for each in shown if each.entry)
