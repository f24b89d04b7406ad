"""The routes that visitors, back ends and load balancers call."""

from typing import Any

from flask import request

from autocomplete.commits.validation import (
    CommitRequest,
    validate_batch,
    validate_one,
    validate_pick,
)
from autocomplete.store.change import Change
from autocomplete.web import models, suggesting
from autocomplete.web.callers import Caller
from autocomplete.web.parsing import MAX_BULK_BODY
from autocomplete.web.site import Route, Site


def _submit(site: Site, commit: CommitRequest, caller: Caller) -> list[models.CommitOut]:
    """Queue the commit with the caller's rights, wait for it, and return what they may see."""
    commit = commit._replace(
        is_trusted="trusted" in caller.rights, only_if_public=not caller.names(commit.collection)
    )
    sentences, change = site.runtime.commit_queue.submit(commit).result()
    warning = _warning(site, commit, change) if commit.is_lenient else None
    if change.settings.show_counts:
        return [models.CommitOut(text=s.text, count=s.count, warning=warning) for s in sentences]
    # Another spelling than the one that was sent would also reveal that others searched for it.
    texts = (change.matching.clean(event.text) for event in commit.events)
    return [models.CommitOut(text=text, warning=warning) for text in texts]


def _warning(site: Site, commit: CommitRequest, change: Change) -> models.Problem | None:
    """Return what a lenient request was counted without, if anything."""
    if fault := site.access.callers.by_bearer(request.environ).fault:
        return models.Problem(code="unauthorized", message=f"It was counted for a guest. {fault}")
    if skipped := sorted(change.skipped_tags.intersection(commit.events[0].tags)):
        message = f"It was counted without these tags, which do not exist: {', '.join(skipped)}."
        return models.Problem(code="unknown_tags", message=f"{message} Seed or import them.")
    return None


def _identify(
    site: Site, body: models.CommitBody | models.PickBody, caller: Caller
) -> tuple[str | None, str | None]:
    """Return the visitor and the user whom a commit or a pick counts for, within the rate limit.

    Only a trusted back end may say who that is. Anybody else is counted as their token's user or as
    their address.
    """
    access, visitor = site.access, body.visitor
    if visitor is not None:
        access.require_trusted(caller, "Naming a visitor")
    if body.user not in (None, caller.user):
        access.require_trusted(caller, "Naming a user")
    user = caller.user if body.user is None and visitor is None else body.user
    if user is not None:
        access.count_commit(user, body.collection)
    elif visitor is not None:
        access.count_commit(visitor, body.collection if caller.has_token else None)
    elif "trusted" not in caller.rights:  # A back end's address would make all its users one.
        access.count_commit(visitor := access.address(request.environ))
    return visitor, user


def _commit(site: Site, body: models.CommitBody, caller: Caller) -> models.CommitOut:
    """Count one search. Only a trusted back end may say how often, or with how many results."""
    if body.count > 1:
        site.access.require_trusted(caller, "A count above 1")
    if body.results is not None:
        site.access.require_trusted(caller, "A number of results")
    visitor, user = _identify(site, body, caller)
    fields = body.model_dump(exclude={"collection", "lenient"}) | {"visitor": visitor, "user": user}
    registry, key = site.runtime.registry, request.headers.get("Idempotency-Key")
    registry.require_served(body.collection)
    commit = validate_one(registry, body.collection, fields, key)
    return _submit(site, commit._replace(is_lenient=body.lenient), caller)[0]


def _commit_later(site: Site, body: models.CommitBody, caller: Caller) -> models.Queued:
    """Queue one search from a trusted back end, and answer without waiting for the database."""
    visitor, user = _identify(site, body, caller)
    site.runtime.registry.require_served(body.collection)
    fields: dict[str, Any] = body.model_dump(exclude={"lenient"}) | {
        "visitor": visitor,
        "user": user,
    }
    key = request.headers.get("Idempotency-Key")
    return models.Queued(queued=site.history.commit_later(**fields, idempotency_key=key))


def _pick(site: Site, body: models.PickBody, caller: Caller) -> models.PickOut:
    """Count one pick. The answer leaves out the item's text, since the item may be hidden."""
    visitor, user = _identify(site, body, caller)
    site.runtime.registry.require_served(body.collection)
    key = request.headers.get("Idempotency-Key")
    pick = validate_pick(body.collection, body.id, visitor, user, key)
    [counted] = _submit(site, pick._replace(is_lenient=body.lenient), caller)
    return models.PickOut(id=pick.events[0].text, count=counted.count, warning=counted.warning)


def _commit_batch(site: Site, body: models.BatchBody, caller: Caller) -> models.BatchOut:
    """Count up to 1,000 searches from a trusted back end, either all of them or none."""
    defaults = {"visitor": body.visitor, "user": body.user, "tags": body.tags}
    items = [each.model_dump(exclude_none=True) for each in body.sentences]
    registry, key = site.runtime.registry, request.headers.get("Idempotency-Key")
    registry.require_served(body.collection)
    commit = validate_batch(registry, body.collection, items, defaults, key)
    return models.BatchOut(sentences=_submit(site, commit, caller) if commit.events else [])


def _for_back_ends(name: str, summary: str, body: type[models.InCollection]) -> Route:
    """Return a route by which a trusted back end calls the API method of the same name."""

    def handler(site: Site, given: models.InCollection, _: Caller) -> models.Changed:
        method = getattr(site.history, name.replace("-", "_"))
        return models.Changed(changed=int(method(**dict(given))))

    output = models.Changed
    return Route(
        "POST", f"/{name}", "trusted", summary, handler, body, output, max_body=MAX_BULK_BODY
    )


SUGGEST = Route(
    "GET",
    "/suggest",
    "suggest",
    "Suggest sentences for what has been typed",
    suggesting.answer,
    models.SuggestQuery,
    models.Suggestions,
    sections=suggesting.sections_in,
)
COMMIT = Route(
    "POST",
    "/commit",
    "commit",
    "Record that a sentence was submitted",
    _commit,
    models.CommitBody,
    models.CommitOut,
)

ROUTES = [
    SUGGEST,
    COMMIT,
    Route(
        "POST",
        "/pick",
        "commit",
        "Record that an item of a catalogue was picked",
        _pick,
        models.PickBody,
        models.PickOut,
    ),
    Route(
        "POST",
        "/commit/batch",
        "trusted",
        "Record up to 1,000 sentences, all or none",
        _commit_batch,
        models.BatchBody,
        models.BatchOut,
        max_body=MAX_BULK_BODY,
    ),
    Route(
        "POST",
        "/commit/later",
        "trusted",
        "Queue a sentence, without waiting for the database",
        _commit_later,
        models.CommitBody,
        models.Queued,
    ),
    _for_back_ends("set-data", "Attach a JSON object to a sentence", models.SetData),
    _for_back_ends("set-results", "Say how many results searches return", models.SetResults),
    Route(
        "GET",
        "/healthz",
        "open",
        "Check that the process is running",
        lambda *_: models.Health(),
        None,
        models.Health,
    ),
    Route(
        "GET",
        "/readyz",
        "open",
        "Check that it can suggest, and how stale its suggestions are",
        lambda site, *_: models.Readiness(stale_seconds=round(site.history.stale_seconds, 3)),
        None,
        models.Readiness,
    ),
]
