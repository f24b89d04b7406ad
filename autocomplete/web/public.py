"""The routes that visitors, back ends and load balancers call."""

from typing import Any

from flask import request

from autocomplete.inside import PendingCommit, Shown
from autocomplete.model.search_events import with_defaults
from autocomplete.web import models, suggesting
from autocomplete.web.callers import Caller
from autocomplete.web.parsing import MAX_BULK_BODY
from autocomplete.web.site import Route, Site


def _learn(
    site: Site, collection: str, given: list[dict[str, Any]], caller: Caller, *, batch: bool
) -> PendingCommit:
    def answer(shown: Shown) -> object:
        out = [models.CommitOut(text=text, count=count) for text, count in shown]
        return models.BatchOut(sentences=out) if batch else out[0]

    return site.inside.commit_in_public(
        collection,
        given,
        request.headers.get("Idempotency-Key"),
        answer,
        batch=batch,
        may_add_tags="vouch" in caller.rights,
        only_if_public=not caller.names(collection),
    )


def _commit(site: Site, body: models.CommitBody, caller: Caller) -> PendingCommit:
    access, visitor = site.access, body.visitor
    if visitor is not None or body.count > 1:
        access.require_vouching(caller, "A visitor, or a count above 1,")
    if body.user not in (None, caller.user):
        access.require_vouching(caller, "Naming a user")
    if body.results is not None:
        access.require_vouching(caller, "A number of results")
    user = caller.user if body.user is None and visitor is None else body.user
    if user is not None:
        access.count_commit(user, body.collection)
    elif visitor is not None:
        access.count_commit(visitor, body.collection if caller.has_token else None)
    elif "vouch" not in caller.rights:  # A back end's address would make all its users one.
        access.count_commit(visitor := access.address(request.environ))
    given = body.model_dump(exclude={"collection"}) | {"visitor": visitor, "user": user}
    return _learn(site, body.collection, [given], caller, batch=False)


def _commit_batch(site: Site, body: models.BatchBody, caller: Caller) -> PendingCommit:
    common = {"visitor": body.visitor, "user": body.user, "tags": body.tags}
    given = [with_defaults(each.model_dump(exclude_none=True), common) for each in body.sentences]
    return _learn(site, body.collection, given, caller, batch=True)


def _for_back_ends(name: str, summary: str, body: type[models.InCollection]) -> Route:
    def handler(site: Site, given: models.InCollection, _: Caller) -> models.Changed:
        method = getattr(site.history, name.replace("-", "_"))
        return models.Changed(changed=int(method(**dict(given))))

    output = models.Changed
    return Route(
        "POST", f"/{name}", "vouch", summary, handler, body, output, max_body=MAX_BULK_BODY
    )


SUGGEST = Route(
    "GET",
    "/suggest",
    "suggest",
    "Suggest sentences for what has been typed",
    suggesting.answer,
    models.SuggestQuery,
    models.Suggestions,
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
        "/commit/batch",
        "vouch",
        "Record up to 1,000 sentences, all or none",
        _commit_batch,
        models.BatchBody,
        models.BatchOut,
        max_body=MAX_BULK_BODY,
    ),
    _for_back_ends("set-data", "Attach a JSON object to a sentence", models.SetData),
    _for_back_ends("set-results", "Say how many results searches find", models.SetResults),
    Route(
        "GET",
        "/healthz",
        "open",
        "The process is up",
        lambda *_: models.Health(),
        None,
        models.Health,
    ),
    Route(
        "GET",
        "/readyz",
        "open",
        "The cache is built; says how stale it is",
        lambda site, *_: models.Readiness(stale_seconds=round(site.history.stale_seconds, 3)),
        None,
        models.Readiness,
    ),
]
