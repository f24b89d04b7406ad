"""The routes of the blocks and the allowed words."""

from pydantic import BaseModel, Field

from autocomplete.core.text import as_list
from autocomplete.history import Autocomplete
from autocomplete.results import Block
from autocomplete.web import models
from autocomplete.web.declaring import admin_edit, admin_query
from autocomplete.web.models import Changed, Planned, Texts


class Disallowing(Planned, Texts):
    """Words or phrases to which blocks are to apply again."""


class Unblocking(Texts):
    """Blocks to remove."""

    exact: bool = Field(
        False, description="If true, the block applies only to the sentence that equals its text."
    )


class Blocking(Planned, Unblocking):
    """Blocks to add."""


class BlocksAdded(Changed):
    """How many blocks are new, and what they hide."""

    hides: int = Field(description="How many sentences they hide that could be suggested.")
    examples: list[str]


class Allowed(BaseModel):
    """The words and phrases that are exempt from a collection's blocks."""

    allowed: list[str]


class Blocks(BaseModel):
    """A collection's blocks."""

    blocks: list[Block]


def _block(history: Autocomplete, body: Blocking) -> BlocksAdded:
    added = history.block(body.text, body.collection, exact=body.exact, dry_run=body.dry_run)
    return BlocksAdded(changed=int(added), hides=added.hides, examples=added.examples)


def _disallow(history: Autocomplete, body: Disallowing) -> models.Previewed:
    if body.dry_run:
        preview = history.runtime.previews.of_disallowing(body.collection, as_list(body.text))
        return models.Previewed(changed=0, preview=preview)
    return models.Previewed(changed=history.disallow(body.text, body.collection))


ROUTES = [
    admin_query(
        "blocks",
        "List the blocks",
        models.InCollection,
        Blocks,
        lambda history, query: Blocks(blocks=history.blocks(query.collection)),
    ),
    admin_edit(
        "block",
        "Hide the sentences that hold a word or phrase",
        Blocking,
        _block,
        BlocksAdded,
    ),
    admin_edit(
        "unblock",
        "Remove a block",
        Unblocking,
        lambda history, body: history.unblock(body.text, body.collection, exact=body.exact),
    ),
    admin_query(
        "allowed",
        "List the allowed words",
        models.InCollection,
        Allowed,
        lambda history, query: Allowed(allowed=history.allowed(query.collection)),
    ),
    admin_edit(
        "allow",
        "Exempt words or phrases from blocks",
        models.Texts,
        lambda history, body: history.allow(body.text, body.collection),
    ),
    admin_edit(
        "disallow",
        "Remove an exemption",
        Disallowing,
        _disallow,
        models.Previewed,
    ),
]
