"""The routes that visitors, back ends and load balancers call."""

from autocomplete.web import committing, models, suggesting
from autocomplete.web.callers import Caller
from autocomplete.web.parsing import MAX_BULK_BODY
from autocomplete.web.site import Route, Site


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
    committing.commit,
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
        committing.pick,
        models.PickBody,
        models.PickOut,
    ),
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
        "POST",
        "/commit/later",
        "trusted",
        "Queue a sentence, without waiting for the database",
        committing.commit_later,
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
