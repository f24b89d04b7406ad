"""The routes that upload and download a file."""

import base64
import io
from typing import Any

from pydantic import Field

from autocomplete.features.contributions.options import ImportOptions
from autocomplete.results import ExportFormat, ImportReport
from autocomplete.web.callers import Caller
from autocomplete.web.models import InCollection, Planned, model_of
from autocomplete.web.parsing import MAX_BYTES
from autocomplete.web.replies import HttpError, Reply, reply
from autocomplete.web.site import Route, Site


class Upload(Planned, InCollection, model_of(ImportOptions)):  # type: ignore[misc]
    """A file to import, with the options of `import_file`."""

    name: str = Field(max_length=255, description="The file's name.", examples=["searches.csv"])
    content: str = Field(
        "",
        description="The file's bytes, in base64. An undo needs none.",
        examples=["b2FrIGRlc2s="],
    )


class ExportQuery(InCollection):
    """The query of `GET /admin/export`."""

    format: ExportFormat = Field("jsonl", description="The format of the file.")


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


def _export(site: Site, query: ExportQuery, _: Caller) -> Reply:
    """Return the collection's export as a file to download."""
    out = io.TextIOWrapper(body := _Bounded(), "utf-8", newline="", write_through=True)
    site.history.export(out, query.collection, format=query.format)
    answer = reply(body.getvalue(), f"{_TYPES[query.format]}; charset=utf-8")
    name = f"{query.collection}.{query.format}{'.jsonl' if query.format == 'copy' else ''}"
    answer.headers.append(("Content-Disposition", f'attachment; filename="{name}"'))
    return answer


def _import(site: Site, body: Upload, _: Caller) -> ImportReport:
    """Import the file in the body. Its name only tells the format, and is never a path."""
    try:
        file = io.BytesIO(base64.b64decode(body.content, validate=True))
    except ValueError:
        raise HttpError(400, "content must be the file's bytes in base64.") from None
    file.name = body.name
    return site.history.import_file(file, **body.model_dump(exclude={"name", "content", "plan"}))


ROUTES = [
    Route(
        "GET",
        "/admin/export",
        "admin",
        "Download all sentences as a file of at most 16 MiB",
        _export,
        ExportQuery,
        None,
        dict.fromkeys(_TYPES.values(), str),
    ),
    Route(
        "POST",
        "/admin/import",
        "admin",
        "Add a file's counts, or see what it would add",
        _import,
        Upload,
        ImportReport,
        max_body=MAX_BYTES,
    ),
]
