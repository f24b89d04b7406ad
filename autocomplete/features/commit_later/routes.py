"""The route that queues a commit."""

from pydantic import BaseModel, Field

from autocomplete.committing import validate_without_waiting
from autocomplete.web import models
from autocomplete.web.callers import Caller
from autocomplete.web.committing import commit_in, for_the_caller, identify
from autocomplete.web.site import Route, Site


class Queued(BaseModel):
    """The answer to a commit that is written later."""

    queued: bool = Field(
        description="It is false if the queue was full, and the commit was dropped."
    )


def commit_later(site: Site, body: models.CommitBody, caller: Caller) -> Queued:
    """Queue one search from a trusted back end, and answer without waiting for the database."""
    searcher = identify(site, body, caller)
    commit = validate_without_waiting(site.runtime.registry, commit_in(site, body, searcher))
    return Queued(queued=site.runtime.backlog.add(for_the_caller(commit, caller, searcher)))


ROUTES = [
    Route(
        "POST",
        "/commit/later",
        "trusted",
        "Queue a sentence, without waiting for the database",
        commit_later,
        models.CommitBody,
        Queued,
    ),
]
