"""The routes that change a catalogue's items, and the one that counts a pick."""

from typing import Annotated

from flask import request
from pydantic import BaseModel, ConfigDict, Field

from autocomplete.committing import validate_pick
from autocomplete.core.text import MAX_COUNT
from autocomplete.results import Replaced
from autocomplete.web import models
from autocomplete.web.callers import Caller
from autocomplete.web.committing import identify, submit
from autocomplete.web.models import (
    Data,
    Force,
    InCollection,
    Lenient,
    Name,
    OwnTags,
    Text,
    User,
    Visitor,
    Warned,
)
from autocomplete.web.parsing import MAX_BYTES
from autocomplete.web.site import Route, Site

Id = Annotated[str | int, Field(description="The item's id.", examples=["D-1"])]


class PickBody(BaseModel):
    """One pick of a catalogue's item, as `POST /pick` takes it."""

    id: Id
    collection: Name = "default"
    visitor: Visitor = None
    user: User = None
    lenient: Lenient = False


class ItemIn(BaseModel):
    """One item of a catalogue."""

    model_config = ConfigDict(extra="forbid")

    id: Id
    text: Text
    count: int | None = Field(None, ge=0, le=MAX_COUNT, description="Its popularity.")
    keywords: list[str | int] | str | None = Field(None, description="Further texts that find it.")
    tags: OwnTags = None
    data: Data = None
    hidden: bool = Field(False, description="If true, it is kept but not suggested.")


class PutItems(InCollection):
    """Items to add to a catalogue, or to update in it."""

    items: list[ItemIn] = Field(description="The items to write.")


class ReplaceItems(PutItems):
    """The items that a catalogue is to be made equal to."""

    force: Force = False


class RemoveItems(InCollection):
    """Items to remove from a catalogue."""

    ids: list[Id] = Field(description="The ids of the items to remove.")


class PickOut(Warned):
    """The item that a pick was counted for, with its new count."""

    id: str
    count: int | None = Field(
        None,
        description="It is absent if show_counts is off.",
        exclude_if=lambda count: count is None,
    )


def _put_items(site: Site, body: PutItems, _: Caller) -> models.Changed:
    return models.Changed(changed=site.history.put_items(map(dict, body.items), body.collection))


def _replace_items(site: Site, body: ReplaceItems, _: Caller) -> Replaced:
    return site.history.replace_items(map(dict, body.items), body.collection, force=body.force)


def _remove_items(site: Site, body: RemoveItems, _: Caller) -> models.Changed:
    return models.Changed(changed=site.history.remove_items(body.ids, body.collection))


def pick(site: Site, body: PickBody, caller: Caller) -> PickOut:
    """Count one pick. The answer leaves out the item's text, since the item may be hidden."""
    searcher = identify(site, body, caller)
    site.runtime.registry.require_served(body.collection)
    key = request.headers.get("Idempotency-Key")
    pick = validate_pick(body.collection, body.id, searcher.visitor, searcher.user, key)
    [counted] = submit(site, pick._replace(is_lenient=body.lenient), caller, searcher)
    return PickOut(id=pick.events[0].text, count=counted.count, warning=counted.warning)


ROUTES = [
    Route(
        "POST",
        "/pick",
        "commit",
        "Record that an item of a catalogue was picked",
        pick,
        PickBody,
        PickOut,
    ),
    Route(
        "POST",
        "/admin/put-items",
        "admin",
        "Add items to a catalogue, or update them",
        _put_items,
        PutItems,
        models.Changed,
        max_body=MAX_BYTES,
    ),
    Route(
        "POST",
        "/admin/replace-items",
        "admin",
        "Make a catalogue equal to these items",
        _replace_items,
        ReplaceItems,
        Replaced,
        max_body=MAX_BYTES,
    ),
    Route(
        "POST",
        "/admin/remove-items",
        "admin",
        "Remove items from a catalogue",
        _remove_items,
        RemoveItems,
        models.Changed,
        max_body=MAX_BYTES,
    ),
]
