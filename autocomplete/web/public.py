"""The routes that visitors, back ends and load balancers call."""

from typing import Any

from flask import request

from autocomplete.web import models, suggesting
from autocomplete.web.parsing import MAX_BULK_BODY
from autocomplete.web.site import Route, Site


def _learn(
    site: Site, collection: str, given: list[dict[str, Any]], *, batch: bool
) -> list[models.CommitOut]:
    key, trusted = request.headers.get("Idempotency-Key"), site.access.is_trusted(request.environ)
    shown = site.inside.commit_in_public(collection, given, key, batch=batch, trusted=trusted)
    return [models.CommitOut(text=text, count=count) for text, count in shown]


def _commit(site: Site, body: models.CommitBody) -> models.CommitOut:
    access, environ = site.access, request.environ
    if body.visitor is not None or body.count > 1:
        access.require_trusted(environ, "A visitor, or a count above 1,")
    if body.results is not None:
        access.require_trusted(environ, "A number of results")
    # A back end's own address would make all of its users one visitor.
    visitor = body.visitor if access.is_trusted(environ) else access.address(environ)
    if visitor is not None:
        access.count_commit(visitor)
    given = body.model_dump(exclude={"collection"}) | {"visitor": visitor}
    [out] = _learn(site, body.collection, [given], batch=False)
    return out


def _commit_batch(site: Site, body: models.BatchBody) -> models.BatchOut:
    common = {"visitor": body.visitor, "tags": body.tags}
    given = [common | each.model_dump(exclude_none=True) for each in body.sentences]
    return models.BatchOut(sentences=_learn(site, body.collection, given, batch=True))


def _for_back_ends(name: str, summary: str, body: type[models.InCollection]) -> Route:
    def handler(site: Site, given: models.InCollection) -> models.Changed:
        method = getattr(site.history, name.replace("-", "_"))
        return models.Changed(changed=int(method(**dict(given))))

    output = models.Changed
    return Route(
        "POST", f"/{name}", summary, handler, body, output, guard="batch", max_body=MAX_BULK_BODY
    )


SUGGEST = Route(
    "GET",
    "/suggest",
    "Suggest sentences for what has been typed",
    suggesting.answer,
    models.SuggestQuery,
    models.Suggestions | list[str] | models.Select2,
    {"text/html": str, suggesting.OPENSEARCH: list[str | list[str]]},
)

ROUTES = [
    SUGGEST,
    Route(
        "POST",
        "/commit",
        "Record that a sentence was submitted",
        _commit,
        models.CommitBody,
        models.CommitOut,
        guard="commit",
    ),
    Route(
        "POST",
        "/commit/batch",
        "Record up to 1,000 sentences, all or none",
        _commit_batch,
        models.BatchBody,
        models.BatchOut,
        guard="batch",
        max_body=MAX_BULK_BODY,
    ),
    _for_back_ends("set-data", "Attach a JSON object to a sentence", models.SetData),
    _for_back_ends("set-results", "Say how many results searches find", models.SetResults),
    Route("GET", "/healthz", "The process is up", lambda *_: models.Health(), None, models.Health),
    Route(
        "GET",
        "/readyz",
        "The cache is built; says how stale it is",
        lambda site, _: models.Readiness(stale_seconds=round(site.history.stale_seconds, 3)),
        None,
        models.Readiness,
    ),
]
