"""The routes that visitors, back ends and load balancers call."""

from autocomplete.web import committing, models, suggesting
from autocomplete.web.callers import Caller
from autocomplete.web.parsing import MAX_BULK_BODY
from autocomplete.web.replies import Reply, reply
from autocomplete.web.site import Route, Site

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
    committing.commit,
    models.CommitBody,
    models.CommitOut,
)


def _metrics(site: Site, _: None, caller: Caller) -> Reply:
    """Render the metrics, naming only the collections that this caller may know of."""
    assert site.metrics
    text = site.metrics.render(
        lambda name: caller.names(name) or site.runtime.registry.is_known_public(name)
    )
    return reply(text, "text/plain; version=0.0.4; charset=utf-8")


def _readiness(site: Site, *_: object) -> models.Readiness:
    site.runtime.require_ready()
    return models.Readiness(stale_seconds=round(site.history.stale_seconds, 3))


ROUTES = [
    SUGGEST,
    COMMIT,
    Route(
        "POST",
        "/commit/batch",
        "trusted",
        "Record up to 1,000 sentences, all or none",
        committing.commit_batch,
        models.BatchBody,
        models.BatchOut,
        max_body=MAX_BULK_BODY,
    ),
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
        _readiness,
        None,
        models.Readiness,
    ),
    Route(
        "GET",
        "/metrics",
        "metrics",
        "Get the metrics, in the format of Prometheus",
        _metrics,
        other_outputs={"text/plain": str},
    ),
]
