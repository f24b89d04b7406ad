"""The routes that edit sentences."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import AwareDatetime, BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter

from autocomplete.core.text import MAX_COUNT, as_list
from autocomplete.features.editing import bulk
from autocomplete.history import Autocomplete
from autocomplete.web import models
from autocomplete.web.callers import Caller
from autocomplete.web.declaring import admin_edit, planned_edit
from autocomplete.web.models import Data, InCollection, Named, OneText, Planned, Results, Tags
from autocomplete.web.parsing import MAX_BULK_BODY
from autocomplete.web.site import Route, Site

# Bodies are validated strictly, and JSON has no type for a time.
Time = Annotated[AwareDatetime, BeforeValidator(TypeAdapter(datetime).validate_python)]
PinStart = Annotated[
    Time | None, Field(description="When the pin starts, in ISO 8601 with a zone.")
]
PinEnd = Annotated[Time | None, Field(description="When the pin ends, in ISO 8601 with a zone.")]


class Delete(Planned, OneText):
    """A sentence to remove."""


class Prune(Planned, InCollection):
    """A collection to prune."""


class Clear(Planned, Named):
    """A collection to empty."""


class SetCount(OneText):
    """A sentence's new count, and optionally the tags that replace its own."""

    count: int = Field(ge=0, le=MAX_COUNT, description="The new count, which is a seeded one.")
    tags: Tags | None = Field(None, description="The tags that replace its own.")


class SetData(OneText):
    """A sentence's new data. Null removes the data."""

    data: Data


class SetResults(InCollection):
    """How many results each search returns now. Null stands for unknown."""

    results: dict[str, Results | None] = Field(
        description="The number of results for each text.", examples=[{"oak desk": 0}]
    )


class Pin(OneText):
    """A sentence to pin, optionally only from a start or until an end."""

    start: PinStart = None
    end: PinEnd = None


class PinTimes(BaseModel):
    """The times between which a pin is in force."""

    model_config = ConfigDict(extra="forbid")

    start: PinStart = None
    end: PinEnd = None


class Expected(BaseModel):
    """A sentence's values as the caller last saw them. If one has changed, nothing is saved."""

    model_config = ConfigDict(extra="forbid")

    seeded: int = Field(0, description="Its seeded count.")
    tags: list[str] = Field([], description="Its tags.")
    data: dict[str, Any] = Field({}, description="The keys of its data that are to be compared.")
    pin: bool | PinTimes = Field(
        False, description="Whether it is pinned, or the times of its pin."
    )


class Edit(OneText):
    """Several changes to one sentence. What is left out stays as it is."""

    count: int | None = Field(None, ge=0, le=MAX_COUNT, description="The new count.")
    add_tags: Tags | None = Field(None, description="The tags to give it.")
    remove_tags: Tags | None = Field(None, description="The tags to take away.")
    data: dict[str, Any] | None = Field(
        None, description="The keys of its data to change. Null removes a key."
    )
    pin: bool | PinTimes | None = Field(
        None, description="Whether to pin it, or the times of its pin."
    )
    expected: Expected | None = Field(
        None, description="The values that it must still have, or the answer is 409."
    )


class Approved(models.Changed):
    """The result of an approval."""

    first_approved: list[str] = Field(description="The sentences that had no approval before.")


def _approve(history: Autocomplete, body: models.Texts) -> Approved:
    writer, texts = history.runtime.writer, as_list(body.text)
    changed = bulk.set_approved(writer, body.collection, texts, approved=True)
    first = [text for text, had_one in changed.items() if not had_one]
    return Approved(changed=len(changed), first_approved=first)


def _edit(history: Autocomplete, body: Edit) -> int:
    given = body.model_dump(exclude_unset=True, exclude={"collection"})
    history.edit(collection=body.collection, **given)
    return 1


def _for_back_ends(name: str, summary: str, body: type[models.InCollection]) -> Route:
    """Return a route by which a trusted back end calls the API method of the same name."""

    def handler(site: Site, given: models.InCollection, _: Caller) -> models.Changed:
        method = getattr(site.history, name.replace("-", "_"))
        return models.Changed(changed=int(method(**dict(given))))

    output = models.Changed
    return Route(
        "POST", f"/{name}", "trusted", summary, handler, body, output, max_body=MAX_BULK_BODY
    )


ROUTES = [
    planned_edit(
        "delete",
        "Remove a sentence",
        Delete,
        lambda history, body: history.delete(body.text, body.collection),
        lambda runtime, body: runtime.removals.of_sentence(body.collection, body.text),
    ),
    admin_edit(
        "set-count",
        "Replace the count of a sentence",
        SetCount,
        lambda h, b: h.set_count(**dict(b)),
    ),
    admin_edit("edit", "Change a sentence's count, tags, data and pin at once", Edit, _edit),
    admin_edit("pin", "Put a sentence first", Pin, lambda h, body: h.pin(**dict(body))),
    admin_edit("unpin", "Remove a pin", models.OneText, lambda h, body: h.unpin(**dict(body))),
    admin_edit(
        "approve",
        "Suggest sentences even though they are below a threshold",
        models.Texts,
        _approve,
        Approved,
    ),
    admin_edit("unapprove", "Undo an approval", models.Texts, lambda h, b: h.unapprove(**dict(b))),
    admin_edit(
        "set-data",
        "Attach a JSON object to a sentence",
        SetData,
        lambda h, b: h.set_data(**dict(b)),
    ),
    admin_edit(
        "set-results",
        "Say how many results searches return",
        SetResults,
        lambda history, body: history.set_results(**dict(body)),
    ),
    _for_back_ends("set-data", "Attach a JSON object to a sentence", SetData),
    _for_back_ends("set-results", "Say how many results searches return", SetResults),
    planned_edit(
        "prune",
        "Apply retention_days and max_sentences now",
        Prune,
        lambda history, body: history.prune(body.collection),
        lambda runtime, body: runtime.previews.of_settings(body.collection, {}),
    ),
    planned_edit(
        "clear",
        "Remove all sentences and visitors' records, and keep the rules",
        Clear,
        lambda history, body: history.clear(body.collection),
        lambda runtime, body: runtime.removals.of_clearing(body.collection),
    ),
]
