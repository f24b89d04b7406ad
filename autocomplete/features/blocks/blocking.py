"""Adding and removing blocks, which a caller may give as texts or as `Block` objects."""

from collections.abc import Iterable
from functools import partial

from autocomplete.features.blocks import lists
from autocomplete.results import Block, Blocked
from autocomplete.runtime import Runtime

Given = str | Block | Iterable[str | Block]


def add(runtime: Runtime, collection: str, given: Given, *, exact: bool, dry_run: bool) -> Blocked:
    """Work out what the blocks would hide, and then add them unless this is a dry run."""
    blocks = _as_blocks(given, exact)
    preview = runtime.admin_queries.preview_blocks(collection, blocks)
    if dry_run:
        return preview
    edit = partial(lists.set_blocks, blocks=blocks, blocked=True)
    return Blocked(runtime.writer.change(collection, edit), preview.hides, preview.examples)


def remove(runtime: Runtime, collection: str, given: Given, *, exact: bool) -> int:
    """Remove the blocks, and return how many of them existed."""
    edit = partial(lists.set_blocks, blocks=_as_blocks(given, exact), blocked=False)
    return runtime.writer.change(collection, edit)


def _as_blocks(given: Given, exact: bool) -> list[Block]:
    """Return a list of blocks. With `exact` all are exact, and otherwise those that say so."""
    items = [given] if isinstance(given, str | Block) else given
    blocks = (each if isinstance(each, Block) else Block(each, exact=False) for each in items)
    return [Block(block.text, bool(exact or block.exact)) for block in blocks]
