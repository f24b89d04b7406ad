"""The routes that visitors, back ends and load balancers call."""

from flask import request

from autocomplete.results import Committed
from autocomplete.web import models, suggesting
from autocomplete.web.parsing import MAX_BULK_BODY
from autocomplete.web.site import Route, Site


def _shown(site: Site, collection: str, sent: str, committed: Committed) -> models.CommitOut:
    cache = site.history._caches.get(collection)
    if cache and cache.settings.show_counts:
        return models.CommitOut(text=committed.text, count=committed.count)
    # Another spelling than the one sent would also reveal that someone else searched for it.
    return models.CommitOut(text=cache.matching.clean(sent) if cache else sent)


def _commit(site: Site, body: models.CommitBody) -> models.CommitOut:
    access, environ = site.access, request.environ
    if body.visitor is not None or body.count > 1:
        access.require_trusted(environ, "A visitor, or a count above 1,")
    # A back end's own address would make all of its users one visitor.
    visitor = body.visitor if access.is_trusted(environ) else access.address(environ)
    if visitor is not None:
        access.count_commit(visitor)
    site.history._require_loads(body.collection)
    committed = site.history.commit(
        body.text,
        body.collection,
        count=body.count,
        visitor=visitor,
        idempotency_key=request.headers.get("Idempotency-Key"),
    )
    return _shown(site, body.collection, body.text, committed)


def _commit_batch(site: Site, body: models.BatchBody) -> models.BatchOut:
    site.history._require_loads(body.collection)
    committed = site.history.commit_many(
        [(each.text, each.count, each.visitor) for each in body.sentences],
        body.collection,
        visitor=body.visitor,
        idempotency_key=request.headers.get("Idempotency-Key"),
    )
    pairs = zip(body.sentences, committed, strict=True)
    return models.BatchOut(
        sentences=[_shown(site, body.collection, sent.text, each) for sent, each in pairs]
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
