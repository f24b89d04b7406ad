"""The routes by which a user reads and removes their own searches."""

from contextlib import suppress
from typing import Any

from pydantic import BaseModel, Field

from autocomplete.core.entries import TOP
from autocomplete.core.settings import MAX_USER_HISTORY
from autocomplete.errors import UnknownCollectionError
from autocomplete.web import models
from autocomplete.web.callers import Caller
from autocomplete.web.models import Name, OneText, Text, User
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


class Recent(BaseModel):
    """A user's own latest searches."""

    recent: list[str] = Field(description="The searches, newest first.")
    data: dict[str, dict[str, Any]] = Field(
        {}, description="The data of those that have some, by text.", exclude_if=lambda d: not d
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
    recent = site.history.recent(user, prefix, query.limit, query.collection)
    data = {text: own for text in recent if (own := _data_of(site, text, query.collection))}
    return Recent(recent=recent, data=data)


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
        "/recent/remove",
        "suggest",
        "Remove one of the user's latest searches",
        _remove,
        RemoveRecent,
        models.Changed,
    ),
]
