"""The routes that list sources and imports, and take them back."""

from datetime import UTC, datetime

from pydantic import BaseModel, ConfigDict, Field

from autocomplete.core.text import MAX_COUNT
from autocomplete.features.contributions import undoable
from autocomplete.features.contributions.access import target
from autocomplete.history import Autocomplete
from autocomplete.results import ImportReport, Replaced, Source
from autocomplete.web import models
from autocomplete.web.callers import Caller
from autocomplete.web.declaring import admin_edit, admin_query, planned_edit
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


class Import(BaseModel):
    """An import that can be undone."""

    id: str
    file: str = Field(description="The name of its file.")
    rows: int = Field(description="How many rows it has written.")
    imported_at: datetime


class Imports(BaseModel):
    """The imports into a collection that can be undone, newest first."""

    imports: list[Import]


class UndoImport(models.Planned, InCollection):
    """An import to take back."""

    id: str = Field(description="Its id in the list of imports.", examples=["import 3f9c"])


def _imports(history: Autocomplete, query: InCollection) -> Imports:
    with target(history.runtime.writer, query.collection).read() as tx:
        records = undoable.in_time(tx, query.collection)
    return Imports(
        imports=[
            Import(
                id=each.origin,
                file=each.file,
                rows=each.written,
                imported_at=datetime.fromtimestamp(each.created_at, UTC),
            )
            for each in reversed(records)
        ]
    )


def _undo_import(history: Autocomplete, body: UndoImport) -> ImportReport:
    writer = history.runtime.writer
    report = undoable.undo_by_origin(target(writer, body.collection), body.id, dry_run=body.dry_run)
    writer.show(body.collection)
    return report


def _replace(site: Site, body: ReplaceSource, _: Caller) -> Replaced:
    return site.history.replace_source(
        body.name, map(dict, body.rows), body.collection, force=body.force
    )


def _list(site: Site, query: models.InCollection, _: Caller) -> Sources:
    return Sources(sources=site.history.sources(query.collection))


ROUTES = [
    admin_query("imports", "List the imports that can be undone", InCollection, Imports, _imports),
    admin_edit("undo-import", "Take back an import", UndoImport, _undo_import, ImportReport),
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
