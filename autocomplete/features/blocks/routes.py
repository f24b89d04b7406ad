"""The routes of the blocks and the allowed words."""

from pydantic import BaseModel, Field

from autocomplete.core.text import as_list
from autocomplete.history import Autocomplete
from autocomplete.results import Block
from autocomplete.web import models
from autocomplete.web.declaring import admin_edit, admin_query, planned_edit
from autocomplete.web.models import Changed, Planned, Texts


class Exempting(Planned, Texts):
    """Words or phrases that are to be exempt from blocks, or no longer so."""


class Blocking(Planned, Texts):
    """Blocks to add or to remove."""

    exact: bool = Field(
        False, description="If true, the block applies only to the sentence that equals its text."
    )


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
    planned_edit(
        "unblock",
        "Remove a block",
        Blocking,
        lambda history, body: history.unblock(body.text, body.collection, exact=body.exact),
        lambda runtime, body: runtime.previews.of_unblocking(
            body.collection, [Block(text, body.exact) for text in as_list(body.text)]
        ),
    ),
    admin_query(
        "allowed",
        "List the allowed words",
        models.InCollection,
        Allowed,
        lambda history, query: Allowed(allowed=history.allowed(query.collection)),
    ),
    planned_edit(
        "allow",
        "Exempt words or phrases from blocks",
        Exempting,
        lambda history, body: history.allow(body.text, body.collection),
        lambda runtime, body: runtime.previews.of_allowing(body.collection, as_list(body.text)),
    ),
    planned_edit(
        "disallow",
        "Remove an exemption",
        Exempting,
        lambda history, body: history.disallow(body.text, body.collection),
        lambda runtime, body: runtime.previews.of_disallowing(body.collection, as_list(body.text)),
    ),
]
