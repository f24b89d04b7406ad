"""The routes by which a user reads and removes their own searches."""

from contextlib import suppress
from typing import Any

from flask import request
from pydantic import BaseModel, Field

from autocomplete.core.entries import TOP, Entry
from autocomplete.core.index.collection_index import parsed_data
from autocomplete.core.settings import MAX_USER_HISTORY
from autocomplete.errors import UnknownCollectionError
from autocomplete.features.recent import requests
from autocomplete.web import models
from autocomplete.web.callers import Caller
from autocomplete.web.committing import identify
from autocomplete.web.models import Lenient, Name, OneText, Text, User, Visitor
from autocomplete.web.replies import HttpError
from autocomplete.web.site import Route, Site


class RecentQuery(BaseModel):
    """The query of `GET /recent`."""

    q: Text | None = Field(None, description="What has been typed.")
    prefix: Text | None = Field(None, description="Another name for q.")
    limit: int = Field(5, ge=1, le=MAX_USER_HISTORY, description="The most searches to return.")
    collection: Name = "default"
    user: User = None


class RemoveRecent(OneText):
    """One of a user's recent searches, to be removed."""

    user: User = None


class Item(BaseModel):
    """An item of a catalogue."""

    id: Text = Field(description="The item's id.", examples=["D-1"])
    catalogue: Name


class AddItem(Item):
    """An item that a user has picked in the search box of a collection."""

    collection: Name = "default"
    visitor: Visitor = None
    user: User = None
    lenient: Lenient = False


class Recent(BaseModel):
    """A user's own latest searches."""

    recent: list[str] = Field(description="The searches, newest first.")
    data: dict[str, dict[str, Any]] = Field(
        {}, description="The data of those that have some, by text.", exclude_if=lambda d: not d
    )
    tags: dict[str, list[str]] = Field(
        {}, description="The tags of those that have some, by text.", exclude_if=lambda d: not d
    )
    items: dict[str, Item] = Field(
        {}, description="Those that are picked items, by text.", exclude_if=lambda d: not d
    )


def _user(site: Site, named: str | None, caller: Caller) -> str | None:
    """Return the user whom the request is about. Only a trusted caller may name another."""
    if named is None:
        return caller.user
    if named != caller.user and "admin" not in caller.rights:
        site.access.require_trusted(caller, "Naming a user")
    return named


def _recent(site: Site, query: RecentQuery, caller: Caller) -> Recent:
    if (user := _user(site, query.user, caller)) is None:
        return Recent(recent=[])
    prefix = query.q or query.prefix or ""
    name, answer = query.collection, Recent(recent=[])
    for text, _, tags, item in requests.recent_searches(
        site.runtime.writer, name, user, prefix, query.limit
    ):
        if not item:
            data = _data_of(site, text, name)
        elif entry := _visible_item(site, caller, *item):
            data, answer.items[text] = parsed_data(entry.data), Item(catalogue=item[0], id=item[1])
        else:
            continue
        answer.recent.append(text)
        answer.data |= {text: data} if data else {}
        answer.tags |= {text: list(tags)} if tags else {}
    return answer


def _visible_item(site: Site, caller: Caller, catalogue: str, id_: str) -> Entry | None:
    """Return the item if it could be suggested to the caller now."""
    with suppress(UnknownCollectionError):
        if site.access.may_read_section(request.environ, caller, catalogue):
            replica = site.runtime.registry.load(catalogue)
            if replica.rules.is_catalogue and replica.rules.settings.enabled:
                return replica.index.get(id_)
    return None


def _add_item(site: Site, body: AddItem, caller: Caller) -> models.Changed:
    user, item = identify(site, body, caller).user, (body.catalogue, body.id)
    if user is None or (entry := _visible_item(site, caller, *item)) is None:
        return models.Changed(changed=0)
    is_kept = requests.add_item(site.runtime.writer, body.collection, user, entry.text, item)
    return models.Changed(changed=is_kept)


def _data_of(site: Site, text: str, collection: str) -> dict[str, Any] | None:
    """Return the data with which the text is suggested. That of a hidden sentence is not public."""
    with suppress(UnknownCollectionError):
        found = site.history.suggest(text, TOP, collection, matches=["prefix"])
        return next((each.data for each in found if each.text.lower() == text.lower()), None)
    return None


def _remove(site: Site, body: RemoveRecent, caller: Caller) -> models.Changed:
    if (user := _user(site, body.user, caller)) is None:
        raise HttpError(403, 'Only a user has recent searches. Send a token with a "sub".')
    return models.Changed(changed=site.history.remove_recent(user, body.text, body.collection))


ROUTES = [
    Route(
        "GET",
        "/recent",
        "suggest",
        "List the user's own latest searches",
        _recent,
        RecentQuery,
        Recent,
    ),
    Route(
        "POST",
        "/recent/item",
        "commit",
        "Add a picked item to the user's latest searches",
        _add_item,
        AddItem,
        models.Changed,
    ),
    Route(
        "POST",
        "/recent/remove",
        "suggest",
        "Remove one of the user's latest searches",
        _remove,
        RemoveRecent,
        models.Changed,
    ),
]
