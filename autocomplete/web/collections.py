"""The admin's routes about whole collections: their lives, their rules and their audit trail.

A tenant's admin may use them too, so each handler keeps the caller to their own collections.
"""

from typing import Any

from autocomplete.api import rules as rule_files
from autocomplete.api.people import EVERY
from autocomplete.model.settings import CollectionSettings
from autocomplete.store import collection_rows
from autocomplete.store.collection_rows import CollectionRow
from autocomplete.web import models
from autocomplete.web.callers import Caller
from autocomplete.web.parsing import MAX_BULK_BODY
from autocomplete.web.replies import HttpError
from autocomplete.web.site import Route, Site


def _own_rows(site: Site, names: frozenset[str]) -> list[CollectionRow]:
    """Return the rows of those of the collections that exist, sorted by name."""
    with site.runtime.database.read() as tx:
        rows = collection_rows.named(tx, names)
    return [rows[name] for name in sorted(names & rows.keys())]


def _list(site: Site, _: None, caller: Caller) -> models.Collections:
    """List all collections for the operator, and for a tenant those that their token names."""
    if caller.collections is None:
        return models.Collections(collections=site.history.collections())
    return models.Collections(collections=[r.public() for r in _own_rows(site, caller.collections)])


def _create(site: Site, body: models.CreateCollection, caller: Caller) -> models.Changed:
    """Make a collection. A tenant's starts from the template, as it would with a first commit."""
    name, settings = body.collection, _given(site, body.collection, body.settings, caller)
    template = None if caller.is_operator else site.runtime.registry.template
    if body.like not in (None, template):
        _require_named(caller, body.like, "the collection in like")
    site.runtime.writer.create_new(
        name,
        body.matching if "matching" in body.model_fields_set else None,
        settings,
        kind=body.kind if "kind" in body.model_fields_set else None,
        template=body.like or template,
        with_pins=body.like is not None,
        may_revive=caller.is_operator,
    )
    return models.Changed(changed=1)


def _configure(site: Site, body: models.Configure, caller: Caller) -> models.Previewed:
    name, settings = body.collection, _given(site, body.collection, body.settings, caller)
    if body.dry_run:
        return models.Previewed(changed=0, preview=site.history.preview_settings(name, **settings))
    site.history.configure(name, **settings)
    return models.Previewed(changed=1)


def _drop(site: Site, body: models.DropCollection, _: Caller) -> models.Changed:
    site.history.drop_collection(body.collection, permanently=body.permanently)
    return models.Changed(changed=1)


def _given(site: Site, name: str, settings: CollectionSettings, caller: Caller) -> dict[str, Any]:
    """Return only those settings that the request has named, if the caller may set them."""
    given = settings.model_dump(exclude_unset=True)
    _require_allowed(site, name, given, caller)
    return given


def _require_allowed(site: Site, name: str, settings: dict[str, Any], caller: Caller) -> None:
    """Refuse with 403 the changes of settings that are beyond a tenant.

    Phrases show a catalogue's titles, so they may come only from one of the tenant's own. And a
    shorter `audit_days` would let an admin erase the record of what they have done.
    """
    if caller.is_operator:
        return
    # A collection that is still to be made starts from the template.
    template = site.runtime.registry.template or name
    rows = _own_rows(site, frozenset([name]))
    start = rows or _own_rows(site, frozenset([template]))
    stored = (rows[0].parsed_settings if rows else CollectionSettings()).model_dump()
    changed = {key: value for key, value in settings.items() if value != stored[key]}
    if changed.get("phrases_from"):
        _require_named(caller, changed["phrases_from"], "the catalogue in phrases_from")
    elif changed.get("private") is False and start:
        source = start[0].parsed_settings.phrases_from
        if source and any(row.private is None for row in _own_rows(site, frozenset([source]))):
            _require_named(caller, source, "the catalogue in phrases_from, which this publishes")
    if "audit_days" in changed:
        raise HttpError(403, "Only the operator may change audit_days. Leave it as it is.")


def _require_named(caller: Caller, name: str | None, what: str) -> None:
    if name and not caller.may("admin", name):
        raise HttpError(403, f"The token does not name {what}. Get one that does.")


def _dump_rules(site: Site, query: models.InAnyCollection, caller: Caller) -> models.RulesFile:
    names = None if query.collection == EVERY else [query.collection]
    if names is None and caller.collections is not None:
        names = [row.collection for row in _own_rows(site, caller.collections)]
    return models.RulesFile(rules=rule_files.dump(site.runtime, names))


def _apply_rules(site: Site, body: models.ApplyRules, caller: Caller) -> models.RuleChanges:
    """Apply a rules file. Only the operator's may make a collection."""
    from autocomplete.formats import rules_file  # The file readers are loaded when they are used.

    wanted = rules_file.parse(body.rules, None if body.collection == EVERY else body.collection)
    for name, rules in wanted.items():
        _require_named(caller, name, "every collection in the rules")
        _require_allowed(site, name, rules.settings.model_dump(), caller)
    options = {"dry_run": body.dry_run, "may_create": caller.is_operator}
    changes = rule_files.apply(site.runtime, wanted, **options)
    new = {each.collection for each in changes if each.rule == "collection"}
    changed = {each.collection for each in changes if body.dry_run} - new
    previews = {name: site.runtime.previews.of_file(name, wanted[name]) for name in changed}
    return models.RuleChanges(changes=changes, previews=previews)


def _audit(site: Site, query: models.AuditQuery, caller: Caller) -> models.AuditTrail:
    """List the audit trail. A tenant does not see that of an earlier collection with their name."""
    names = caller.collections if query.collection == EVERY else [query.collection]
    entries = site.runtime.admin_queries.audit(
        None if names is None else list(names),
        query.limit,
        query.offset,
        with_dropped=caller.is_operator,
    )
    return models.AuditTrail(entries=entries)


ROUTES = [
    Route(
        "GET",
        "/admin/collections",
        "admin",
        "List the collections with their settings",
        _list,
        output=models.Collections,
    ),
    Route(
        "POST",
        "/admin/collections/create",
        "admin",
        "Create a collection",
        _create,
        models.CreateCollection,
        models.Changed,
        max_body=MAX_BULK_BODY,
    ),
    Route(
        "POST",
        "/admin/collections/set",
        "admin",
        "Change a collection's settings",
        _configure,
        models.Configure,
        models.Previewed,
        max_body=MAX_BULK_BODY,
    ),
    Route(
        "POST",
        "/admin/collections/drop",
        "admin",
        "Remove a collection with all that is in it",
        _drop,
        models.DropCollection,
        models.Changed,
        max_body=MAX_BULK_BODY,
    ),
    Route(
        "GET",
        "/admin/rules",
        "admin",
        "Get the settings, blocks, allowed words, synonyms and pins as TOML",
        _dump_rules,
        models.InAnyCollection,
        models.RulesFile,
        takes_every_collection=True,
    ),
    Route(
        "POST",
        "/admin/apply-rules",
        "admin",
        "Make the rules equal to a file's, or see what that would change",
        _apply_rules,
        models.ApplyRules,
        models.RuleChanges,
        max_body=MAX_BULK_BODY,
        takes_every_collection=True,
    ),
    Route(
        "GET",
        "/admin/audit",
        "admin",
        "List who changed what, newest first",
        _audit,
        models.AuditQuery,
        models.AuditTrail,
        takes_every_collection=True,
    ),
]
