"""The admin's routes about whole collections: their lives, their rules and their audit trail.

A tenant's admin may use them too, so each handler keeps the caller to their own collections.
"""

from typing import Any

from pydantic import BaseModel, Field

from autocomplete.core import collection_rows
from autocomplete.core.collection_rows import CollectionRow
from autocomplete.core.settings import CollectionSettings
from autocomplete.core.text import MatchingName
from autocomplete.features.rules_file import applying
from autocomplete.results import Collection, CollectionKind
from autocomplete.web import models
from autocomplete.web.callers import Caller
from autocomplete.web.models import InCollection, Name, Named, Planned
from autocomplete.web.parsing import MAX_BULK_BODY
from autocomplete.web.replies import HttpError
from autocomplete.web.site import Route, Site


class Configure(Planned, InCollection):
    """New values for some of a collection's settings."""

    settings: CollectionSettings = Field(
        description="The settings to change. The others stay as they are."
    )


class CreateCollection(Named):
    """A collection to make."""

    matching: MatchingName = Field(
        "folded", description="Folded matching ignores case and accents."
    )
    kind: CollectionKind = Field("searches", description="A collection of items is a catalogue.")
    like: Name | None = Field(None, description="A collection whose rules it starts with.")
    settings: CollectionSettings = Field(CollectionSettings(), description="Its settings.")


class DropCollection(Planned, Named):
    """A collection to remove."""

    permanently: bool = Field(False, description="If true, no later commit creates it again.")


class Collections(BaseModel):
    """Collections with their settings."""

    collections: list[Collection]


def own_rows(site: Site, names: frozenset[str]) -> list[CollectionRow]:
    """Return the rows of those of the collections that exist, sorted by name."""
    with site.runtime.database.read() as tx:
        rows = collection_rows.named(tx, names)
    return [rows[name] for name in sorted(names & rows.keys())]


def _list(site: Site, _: None, caller: Caller) -> Collections:
    """List all collections for the operator, and for a tenant those that their token names."""
    if caller.collections is None:
        return Collections(collections=site.history.collections())
    return Collections(collections=[r.public() for r in own_rows(site, caller.collections)])


def _create(site: Site, body: CreateCollection, caller: Caller) -> models.Changed:
    """Make a collection. A tenant's starts from the template, as it would with a first commit."""
    name, settings = body.collection, _given(site, body.collection, body.settings, caller)
    template = None if caller.is_operator else site.runtime.registry.template
    if body.like not in (None, template):
        require_named(caller, body.like, "the collection in like")
    site.runtime.writer.create_new(
        name,
        body.matching if "matching" in body.model_fields_set else None,
        settings,
        kind=body.kind if "kind" in body.model_fields_set else None,
        template=body.like or template,
        then=applying.copy_pins if body.like else None,
        may_revive=caller.is_operator,
    )
    return models.Changed(changed=1)


def _configure(site: Site, body: Configure, caller: Caller) -> models.Previewed:
    name, settings = body.collection, _given(site, body.collection, body.settings, caller)
    if body.dry_run:
        return models.Previewed(changed=0, preview=site.history.preview_settings(name, **settings))
    site.history.configure(name, **settings)
    return models.Previewed(changed=1)


def _drop(site: Site, body: DropCollection, caller: Caller) -> models.Previewed:
    if body.dry_run:
        preview = site.runtime.removals.of_dropping(body.collection, caller.collections)
        return models.Previewed(changed=0, preview=preview)
    site.history.drop_collection(body.collection, permanently=body.permanently)
    return models.Previewed(changed=1)


def _given(site: Site, name: str, settings: CollectionSettings, caller: Caller) -> dict[str, Any]:
    """Return only those settings that the request has named, if the caller may set them."""
    given = settings.model_dump(exclude_unset=True)
    require_allowed(site, name, given, caller)
    return given


def require_allowed(site: Site, name: str, settings: dict[str, Any], caller: Caller) -> None:
    """Refuse with 403 the changes of settings that are beyond a tenant.

    Phrases show a catalogue's titles, so they may come only from one of the tenant's own. And a
    shorter `audit_days` would let an admin erase the record of what they have done.
    """
    if caller.is_operator:
        return
    # A collection that is still to be made starts from the template.
    template = site.runtime.registry.template or name
    rows = own_rows(site, frozenset([name]))
    start = rows or own_rows(site, frozenset([template]))
    stored = (rows[0].parsed_settings if rows else CollectionSettings()).model_dump()
    changed = {key: value for key, value in settings.items() if value != stored[key]}
    if changed.get("phrases_from"):
        require_named(caller, changed["phrases_from"], "the catalogue in phrases_from")
    elif changed.get("private") is False and start:
        source = start[0].parsed_settings.phrases_from
        if source and any(row.private is None for row in own_rows(site, frozenset([source]))):
            require_named(caller, source, "the catalogue in phrases_from, which this publishes")
    if "audit_days" in changed:
        raise HttpError(403, "Only the operator may change audit_days. Leave it as it is.")


def require_named(caller: Caller, name: str | None, what: str) -> None:
    if name and not caller.may("admin", name):
        raise HttpError(403, f"The token does not name {what}. Get one that does.")


ROUTES = [
    Route(
        "GET",
        "/admin/collections",
        "admin",
        "List the collections with their settings",
        _list,
        output=Collections,
    ),
    Route(
        "POST",
        "/admin/collections/create",
        "admin",
        "Create a collection",
        _create,
        CreateCollection,
        models.Changed,
        max_body=MAX_BULK_BODY,
    ),
    Route(
        "POST",
        "/admin/collections/set",
        "admin",
        "Change a collection's settings",
        _configure,
        Configure,
        models.Previewed,
        max_body=MAX_BULK_BODY,
    ),
    Route(
        "POST",
        "/admin/collections/drop",
        "admin",
        "Remove a collection with all that is in it",
        _drop,
        DropCollection,
        models.Previewed,
        max_body=MAX_BULK_BODY,
    ),
]
