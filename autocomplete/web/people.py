"""The routes about one person: their own searches, and an admin's export and erasure."""

from contextlib import suppress
from typing import Any

from autocomplete.api.people import EVERY
from autocomplete.errors import ConflictError, UnknownCollectionError
from autocomplete.model.sentences import TOP
from autocomplete.web import models
from autocomplete.web.callers import Caller
from autocomplete.web.replies import HttpError
from autocomplete.web.site import Route, Site


def _user(site: Site, named: str | None, caller: Caller) -> str | None:
    """Return the user whom the request is about. Only a trusted caller may name another."""
    if named is None:
        return caller.user
    if named != caller.user and "admin" not in caller.rights:
        site.access.require_trusted(caller, "Naming a user")
    return named


def _recent(site: Site, query: models.RecentQuery, caller: Caller) -> models.Recent:
    if (user := _user(site, query.user, caller)) is None:
        return models.Recent(recent=[])
    prefix = query.q or query.prefix or ""
    recent = site.history.recent(user, prefix, query.limit, query.collection)
    data = {text: own for text in recent if (own := _data_of(site, text, query.collection))}
    return models.Recent(recent=recent, data=data)


def _data_of(site: Site, text: str, collection: str) -> dict[str, Any] | None:
    """Return the data with which the text is suggested. That of a hidden sentence is not public."""
    with suppress(UnknownCollectionError):
        found = site.history.suggest(text, TOP, collection, matches=["prefix"])
        return next((each.data for each in found if each.text.lower() == text.lower()), None)
    return None


def _remove(site: Site, body: models.RemoveRecent, caller: Caller) -> models.Changed:
    if (user := _user(site, body.user, caller)) is None:
        raise HttpError(403, 'Only a user has recent searches. Send a token with a "sub".')
    return models.Changed(changed=site.history.remove_recent(user, body.text, body.collection))


def _own_collections(given: models.OnePerson, caller: Caller) -> list[str] | None:
    """Return the collections that "*" means to a tenant's admin, or None in any other case."""
    if given.collection == EVERY and caller.collections is not None:
        return sorted(caller.collections)
    return None


def _data(site: Site, query: models.OnePerson, caller: Caller) -> models.VisitorRecords:
    """Return all that is held on the visitor, in the collections that the caller may see."""
    if (own := _own_collections(query, caller)) is None:
        return models.VisitorRecords(collections=site.history.visitor_data(**dict(query)))
    found = []
    for name in own:
        with suppress(UnknownCollectionError):
            found += site.history.visitor_data(query.visitor, name)
    return models.VisitorRecords(collections=found)


def _forget(site: Site, body: models.OnePerson, caller: Caller) -> models.Erased:
    """Erase the visitor from the collections that the caller may change.

    Among several of a tenant's, one that cannot find visitors is an error only if none had a
    record.
    """
    if (own := _own_collections(body, caller)) is None:
        forgotten = site.history.forget(**dict(body))
        return models.Erased(changed=int(forgotten), left=forgotten.left)
    done, conflicts = [], []
    for name in own:
        try:
            with suppress(UnknownCollectionError):
                done.append(site.history.forget(body.visitor, name))
        except ConflictError as error:
            conflicts.append(error)
    if conflicts and not any(done):
        raise conflicts[0]
    return models.Erased(changed=sum(done), left=[left for each in done for left in each.left])


PUBLIC = [
    Route(
        "GET",
        "/recent",
        "suggest",
        "List the user's own latest searches",
        _recent,
        models.RecentQuery,
        models.Recent,
    ),
    Route(
        "POST",
        "/recent/remove",
        "suggest",
        "Remove one of the user's latest searches",
        _remove,
        models.RemoveRecent,
        models.Changed,
    ),
]
ADMIN = [
    Route(
        "GET",
        "/admin/visitor-data",
        "admin",
        "Get all that is stored about one person",
        _data,
        models.OnePerson,
        models.VisitorRecords,
        takes_every_collection=True,
    ),
    Route(
        "POST",
        "/admin/forget",
        "admin",
        "Take back a person's commits, and erase their record",
        _forget,
        models.OnePerson,
        models.Erased,
        takes_every_collection=True,
    ),
]
