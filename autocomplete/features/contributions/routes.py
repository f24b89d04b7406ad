"""The routes of the sources."""

from pydantic import BaseModel, ConfigDict, Field

from autocomplete.core.text import MAX_COUNT
from autocomplete.results import Replaced, Source
from autocomplete.web import models
from autocomplete.web.callers import Caller
from autocomplete.web.declaring import planned_edit
from autocomplete.web.models import Data, Force, InCollection, OwnTags, Results, Text
from autocomplete.web.parsing import MAX_BYTES
from autocomplete.web.site import Route, Site


class SourceRow(BaseModel):
    """What a source says about one sentence."""

    model_config = ConfigDict(extra="forbid")

    text: Text
    count: int = Field(1, ge=0, le=MAX_COUNT, description="The count that the source gives it.")
    tags: OwnTags = None
    data: Data = None
    results: Results | None = Field(None, description="How many results the search returns.")


class OneSource(InCollection):
    """A request about one named source."""

    name: str = Field(description="The source's name.", examples=["featured"])


class RemoveSource(models.Planned, OneSource):
    """A source to remove."""


class ReplaceSource(OneSource):
    """The rows that a source is to be made equal to."""

    rows: list[SourceRow] = Field(description="All of the rows that the source is to have.")
    force: Force = False


class Sources(BaseModel):
    """A collection's sources."""

    sources: list[Source]


def _replace(site: Site, body: ReplaceSource, _: Caller) -> Replaced:
    return site.history.replace_source(
        body.name, map(dict, body.rows), body.collection, force=body.force
    )


def _list(site: Site, query: models.InCollection, _: Caller) -> Sources:
    return Sources(sources=site.history.sources(query.collection))


ROUTES = [
    Route(
        "GET",
        "/admin/sources",
        "admin",
        "List the sources",
        _list,
        models.InCollection,
        Sources,
    ),
    Route(
        "POST",
        "/admin/replace-source",
        "admin",
        "Make a source equal to these rows",
        _replace,
        ReplaceSource,
        Replaced,
        max_body=MAX_BYTES,
    ),
    planned_edit(
        "remove-source",
        "Take back all that a source has added",
        RemoveSource,
        lambda history, body: history.remove_source(body.name, body.collection),
        lambda runtime, body: runtime.removals.of_source(body.collection, body.name),
    ),
]
