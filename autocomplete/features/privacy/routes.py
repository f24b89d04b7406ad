"""The routes that show and erase what is held on one person."""

from contextlib import suppress

from pydantic import BaseModel, ConfigDict, Field

from autocomplete.core.settings import EVERY
from autocomplete.errors import ConflictError, UnknownCollectionError
from autocomplete.results import Leftover, VisitorData
from autocomplete.web.callers import Caller
from autocomplete.web.models import Changed, NameOrAll, Text
from autocomplete.web.site import Route, Site


class OnePerson(BaseModel):
    """A request about one user or address. The collection "*" stands for all of them."""

    model_config = ConfigDict(extra="forbid")

    visitor: Text = Field(description="The id of a user or a visitor, or an IP address.")
    collection: NameOrAll = "default"


class VisitorRecords(BaseModel):
    """All that is held on one person, by collection."""

    collections: list[VisitorData]


class Erased(Changed):
    """The result of forgetting a person."""

    left: list[Leftover] = Field(description="What still holds one of their texts.")


def _own_collections(given: OnePerson, caller: Caller) -> list[str] | None:
    """Return the collections that "*" means to a tenant's admin, or None in any other case."""
    if given.collection == EVERY and caller.collections is not None:
        return sorted(caller.collections)
    return None


def _data(site: Site, query: OnePerson, caller: Caller) -> VisitorRecords:
    """Return all that is held on the visitor, in the collections that the caller may see."""
    if (own := _own_collections(query, caller)) is None:
        return VisitorRecords(collections=site.history.visitor_data(**dict(query)))
    found = []
    for name in own:
        with suppress(UnknownCollectionError):
            found += site.history.visitor_data(query.visitor, name)
    return VisitorRecords(collections=found)


def _forget(site: Site, body: OnePerson, caller: Caller) -> Erased:
    """Erase the visitor from the collections that the caller may change.

    Among several of a tenant's, one that cannot find visitors is an error only if none had a
    record.
    """
    if (own := _own_collections(body, caller)) is None:
        forgotten = site.history.forget(**dict(body))
        return Erased(changed=int(forgotten), left=forgotten.left)
    done, conflicts = [], []
    for name in own:
        try:
            with suppress(UnknownCollectionError):
                done.append(site.history.forget(body.visitor, name))
        except ConflictError as error:
            conflicts.append(error)
    if conflicts and not any(done):
        raise conflicts[0]
    return Erased(changed=sum(done), left=[left for each in done for left in each.left])


ROUTES = [
    Route(
        "GET",
        "/admin/visitor-data",
        "admin",
        "Get all that is stored about one person",
        _data,
        OnePerson,
        VisitorRecords,
        takes_every_collection=True,
    ),
    Route(
        "POST",
        "/admin/forget",
        "admin",
        "Take back a person's commits, and erase their record",
        _forget,
        OnePerson,
        Erased,
        takes_every_collection=True,
    ),
]
