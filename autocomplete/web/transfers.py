"""The admin's routes that move many sentences or items at once."""

import base64
import io
from typing import Any

from autocomplete.results import ImportReport, Replaced
from autocomplete.web import models
from autocomplete.web.callers import Caller
from autocomplete.web.replies import HttpError, Reply, reply
from autocomplete.web.site import Route, Site

MAX_BYTES = 16 * 2**20
"""The limit for an upload and for a download. A worker holds either in memory, several times."""

_TYPES = {
    "jsonl": "application/x-ndjson",
    "copy": "application/x-ndjson",
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
}


class _Bounded(io.BytesIO):
    """A buffer that refuses with 413 to grow past `MAX_BYTES`."""

    def write(self, data: Any, /) -> int:
        if self.tell() > MAX_BYTES:
            advice = 'Run "autocomplete export" instead.'
            raise HttpError(413, f"The export is over the limit of {MAX_BYTES >> 20} MiB. {advice}")
        return super().write(data)


def _export(site: Site, query: models.ExportQuery, _: Caller) -> Reply:
    """Return the collection's export as a file to download."""
    out = io.TextIOWrapper(body := _Bounded(), "utf-8", newline="", write_through=True)
    site.history.export(out, query.collection, format=query.format)
    answer = reply(body.getvalue(), f"{_TYPES[query.format]}; charset=utf-8")
    name = f"{query.collection}.{query.format}{'.jsonl' if query.format == 'copy' else ''}"
    answer.headers.append(("Content-Disposition", f'attachment; filename="{name}"'))
    return answer


def _import(site: Site, body: models.Upload, _: Caller) -> ImportReport:
    """Import the file in the body. Its name only tells the format, and is never a path."""
    try:
        file = io.BytesIO(base64.b64decode(body.content, validate=True))
    except ValueError:
        raise HttpError(400, "content must be the file's bytes in base64.") from None
    file.name = body.name
    return site.history.import_file(file, **body.model_dump(exclude={"name", "content"}))


def _replace(site: Site, body: models.ReplaceSource, _: Caller) -> Replaced:
    return site.history.replace_source(
        body.name, map(dict, body.rows), body.collection, force=body.force
    )


def _remove(site: Site, body: models.OneSource, _: Caller) -> models.Changed:
    return models.Changed(changed=site.history.remove_source(body.name, body.collection))


def _list(site: Site, query: models.InCollection, _: Caller) -> models.Sources:
    return models.Sources(sources=site.history.sources(query.collection))


def _put_items(site: Site, body: models.PutItems, _: Caller) -> models.Changed:
    return models.Changed(changed=site.history.put_items(map(dict, body.items), body.collection))


def _replace_items(site: Site, body: models.ReplaceItems, _: Caller) -> Replaced:
    return site.history.replace_items(map(dict, body.items), body.collection, force=body.force)


def _remove_items(site: Site, body: models.RemoveItems, _: Caller) -> models.Changed:
    return models.Changed(changed=site.history.remove_items(body.ids, body.collection))


ROUTES = [
    Route(
        "GET",
        "/admin/export",
        "admin",
        "Download all sentences as a file of at most 16 MiB",
        _export,
        models.ExportQuery,
        None,
        dict.fromkeys(_TYPES.values(), str),
    ),
    Route(
        "POST",
        "/admin/import",
        "admin",
        "Add a file's counts, or see what it would add",
        _import,
        models.Upload,
        ImportReport,
        max_body=MAX_BYTES,
    ),
    Route(
        "GET",
        "/admin/sources",
        "admin",
        "List the sources",
        _list,
        models.InCollection,
        models.Sources,
    ),
    Route(
        "POST",
        "/admin/replace-source",
        "admin",
        "Make a source equal to these rows",
        _replace,
        models.ReplaceSource,
        Replaced,
        max_body=MAX_BYTES,
    ),
    Route(
        "POST",
        "/admin/remove-source",
        "admin",
        "Take back all that a source has added",
        _remove,
        models.OneSource,
        models.Changed,
    ),
    Route(
        "POST",
        "/admin/put-items",
        "admin",
        "Add items to a catalogue, or update them",
        _put_items,
        models.PutItems,
        models.Changed,
        max_body=MAX_BYTES,
    ),
    Route(
        "POST",
        "/admin/replace-items",
        "admin",
        "Make a catalogue equal to these items",
        _replace_items,
        models.ReplaceItems,
        Replaced,
        max_body=MAX_BYTES,
    ),
    Route(
        "POST",
        "/admin/remove-items",
        "admin",
        "Remove items from a catalogue",
        _remove_items,
        models.RemoveItems,
        models.Changed,
        max_body=MAX_BYTES,
    ),
]
