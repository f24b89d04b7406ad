"""The routes that visitors, back ends and load balancers call."""

from flask import request

from autocomplete.store.commits import Use
from autocomplete.web import models, suggesting
from autocomplete.web.parsing import MAX_BULK_BODY
from autocomplete.web.site import Route, Site


def _learn(site: Site, collection: str, uses: list[Use], *, batch: bool) -> list[models.CommitOut]:
    key = request.headers.get("Idempotency-Key")
    shown = site.inside.commit_in_public(collection, uses, key, batch=batch)
    return [models.CommitOut(text=text, count=count) for text, count in shown]


def _commit(site: Site, body: models.CommitBody) -> models.CommitOut:
    access, environ = site.access, request.environ
    if body.visitor is not None or body.count > 1:
        access.require_trusted(environ, "A visitor, or a count above 1,")
    # A back end's own address would make all of its users one visitor.
    visitor = body.visitor if access.is_trusted(environ) else access.address(environ)
    if visitor is not None:
        access.count_commit(visitor)
    [out] = _learn(site, body.collection, [Use(body.text, body.count, visitor)], batch=False)
    return out


def _commit_batch(site: Site, body: models.BatchBody) -> models.BatchOut:
    uses = [
        Use(each.text, each.count, body.visitor if each.visitor is None else each.visitor)
        for each in body.sentences
    ]
    return models.BatchOut(sentences=_learn(site, body.collection, uses, batch=True))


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
