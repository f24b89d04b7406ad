"""The models of requests and answers. They validate requests, and /openapi.json is built from them.

A model's docstring appears in that document, so it is written for those who call the routes.
"""

from dataclasses import MISSING
from typing import Annotated, Any, Literal, Protocol

from pydantic import BaseModel, ConfigDict, Field, create_model

from autocomplete.arguments import declared
from autocomplete.core.commits.arguments import Search
from autocomplete.core.commits.events import MAX_BATCH
from autocomplete.core.entries import DEFAULT_LIMIT, TOP
from autocomplete.core.settings import MATCH_KINDS
from autocomplete.core.text import MAX_COUNT, MAX_LENGTH
from autocomplete.core.validation import MAX_PAGE, NAME_PATTERN
from autocomplete.results import FoundBy, Preview

_KIND = f"({'|'.join(MATCH_KINDS)})"

_NEEDS_TRUST = "Only a trusted back end may send it."

# The collection's own rules check texts, since the limit applies after cleaning.
Text = Annotated[
    str, Field(description=f"A text of at most {MAX_LENGTH} characters.", examples=["oak desk"])
]
Name = Annotated[
    str,
    Field(pattern=f"^{NAME_PATTERN}$", description="The collection's name.", examples=["default"]),
]
NameOrAll = Annotated[
    str,
    Field(
        pattern=rf"^({NAME_PATTERN}|\*)$",
        description="The collection's name, or * for all that the caller may use.",
        examples=["default"],
    ),
]
Count = Annotated[int, Field(ge=1, le=MAX_COUNT, description="How many searches to count.")]
Results = Annotated[int, Field(ge=0, le=MAX_COUNT)]
TagList = Annotated[str, Field(description="Tags, with commas between them.", examples=[""])]
Tags = list[str] | TagList
Visitor = Annotated[
    Text | None, Field(description=f"The address or id of the visitor. {_NEEDS_TRUST}")
]
User = Annotated[
    str | None, Field(description=f"The signed-in user, if not the token's own. {_NEEDS_TRUST}")
]
CommitTags = Annotated[
    Tags | None,
    Field(description="Tags to count it under. Only a trusted back end may use new ones."),
]
Lenient = Annotated[
    bool,
    Field(
        description="If true, an invalid token, or a tag that is unknown or one too many, is left "
        "out with a warning, and does not fail the request."
    ),
]
OnlyTags = Annotated[
    TagList | None,
    Field(
        description="Suggest only what was counted under one of these tags, which commas separate."
    ),
]
PreferredTags = Annotated[
    TagList | None, Field(description="Put first what was counted under one of these tags.")
]
OwnTags = Annotated[Tags | None, Field(description="Its tags.")]
Data = Annotated[
    dict[str, Any] | None,
    Field(description="A JSON object of up to 2 KiB, which suggestions carry."),
]
Force = Annotated[bool, Field(description="If true, it may remove over half of what is there.")]
PageSize = Annotated[int, Field(ge=1, le=MAX_PAGE, description="The most rows to list.")]
Offset = Annotated[int, Field(ge=0, le=MAX_COUNT, description="How many rows to skip first.")]
Span = Annotated[list[int], Field(min_length=2, max_length=2)]


def model_of(declaration: type) -> type[BaseModel]:
    """Return a base class for a request's model, with the declared arguments as its fields."""
    fields: dict[str, Any] = {}
    for name, kind, default, argument in declared(declaration):
        description = argument.help
        if argument.for_back_ends:
            description += f" Only a trusted back end may send {argument.for_back_ends}."
        least, most = argument.bounds or (None, None)
        value = ... if default is MISSING else default
        field = Field(value, description=description, ge=least, le=most)
        fields[name] = argument.sent_as or kind, field
    return create_model(declaration.__name__, **fields)


class SuggestQuery(BaseModel):
    """The query of `GET /suggest`."""

    q: Text | None = Field(
        None, description="What has been typed. An empty text gets the most popular sentences."
    )
    term: Text | None = Field(None, description="Another name for q.")
    limit: int = Field(DEFAULT_LIMIT, ge=1, le=TOP, description="The most suggestions to return.")
    collection: str = Field("default", description="The collection's name.", examples=["default"])
    matches: str | None = Field(
        None,
        pattern=f"^{_KIND}(,{_KIND})*$",
        description="Use only these kinds of match, as in prefix,word.",
    )
    tags: OnlyTags = None
    prefer: PreferredTags = None
    all_tags: TagList | None = Field(None, description="Suggest only what has all of these tags.")
    top_tags: int = Field(
        0,
        ge=0,
        le=TOP,
        description="How many of its most common tags to return with each suggestion.",
    )
    sections: str | None = Field(
        None,
        description="Collections with their limits, as in default:5,products:3. It replaces "
        "collection and limit, and the answer then has sections in place of suggestions.",
        examples=[""],
    )
    # Described as one value, so that a generated client gets one type of answer.
    format: Literal["json", "list", "select2", "options", "opensearch"] = Field(
        "json",
        description="The shape of the answer. For other widgets, it may also be list, select2, "
        "options or opensearch.",
        json_schema_extra={"enum": ["json"]},
    )


class CommitBody(model_of(Search)):  # type: ignore[misc]
    """One search, as `POST /commit` takes it."""

    collection: Name = "default"
    lenient: Lenient = False


class BatchItem(model_of(Search)):  # type: ignore[misc]
    """One search within a batch."""

    model_config = ConfigDict(extra="forbid")


class BatchBody(BaseModel):
    """Several searches. `visitor`, `user` and `tags` apply to those that name none."""

    sentences: list[BatchItem] = Field(max_length=MAX_BATCH, description="The searches to count.")
    collection: Name = "default"
    visitor: Visitor = None
    user: User = None
    tags: CommitTags = None


class InCollection(BaseModel):
    """A request about one collection."""

    # A misspelt "collection" must not send an admin's change to the default one.
    model_config = ConfigDict(extra="forbid")

    collection: Name = "default"


class OneText(InCollection):
    """A request about one sentence."""

    text: Text


class Texts(InCollection):
    """A request about one text or several."""

    text: Text | list[Text] = Field(description="One text, or a list of them.")


class Named(BaseModel):
    """A request that must name its collection."""

    model_config = ConfigDict(extra="forbid")

    collection: Name


class InAnyCollection(BaseModel):
    """A request about one collection, or with "*" about all of the caller's."""

    model_config = ConfigDict(extra="forbid")

    collection: NameOrAll = "*"


class SuggestionOut(BaseModel):
    """One suggestion."""

    text: str
    count: int | None = Field(
        None, description="It is absent for a tail or a phrase, and if show_counts is off."
    )
    match: FoundBy = Field(description="The kind of match that found it.")
    highlight: Span = Field(description="The first of the highlights.")
    highlights: list[Span] = Field(description="Each match's start and end, in code points.")
    data: dict[str, Any] | None = Field(
        None, description="It is absent unless the sentence has some."
    )
    id: str | None = Field(None, description="It is absent unless it is an item of a catalogue.")
    tags: list[str] | None = Field(None, description="It is absent unless top_tags is given.")


class Section(BaseModel):
    """The suggestions of one collection, best first."""

    collection: str
    suggestions: list[SuggestionOut]


class Sections(BaseModel):
    """The answer to a query with `sections`, in the order in which they were named."""

    query: str
    sections: list[Section]


class Suggestions(BaseModel):
    """The suggestions for a query, best first."""

    query: str
    suggestions: list[SuggestionOut]


class Problem(BaseModel):
    """A code for programs, and a message that names the cause and the next step."""

    code: str
    message: str


class Warned(BaseModel):
    """An answer that says so if the request was not counted as its sender may expect."""

    warning: Problem | None = Field(None, exclude_if=lambda warning: warning is None)


class CommitOut(Warned):
    """The sentence that a search was counted for, with its new count."""

    text: str
    count: int | None = Field(
        None,
        description="It is absent if show_counts is off, and for an outsider if the sentence is "
        "hidden.",
        exclude_if=lambda count: count is None,
    )


class BatchOut(BaseModel):
    """The sentence of each of a batch's searches, in order."""

    sentences: list[CommitOut]


class Health(BaseModel):
    """The process is running."""

    status: Literal["ok"] = "ok"


class Readiness(Health):
    """The process can answer suggestions."""

    stale_seconds: float = Field(
        description="The seconds since the suggestions were last known to agree with the database."
    )


class Planned(BaseModel):
    """The part of a request by which its change is previewed, and then made as it was previewed."""

    dry_run: bool = Field(
        False,
        description="If true, it only reports what would happen, and changes nothing. The answer "
        "then also has a `plan`.",
    )
    plan: str | None = Field(
        None,
        description="The `plan` of the same request's dry run. If another admin has changed its "
        "outcome since, the answer is 409.",
    )


class Plan(BaseModel):
    """What the answer to a dry run has besides."""

    plan: str | None = Field(None, description="Send it with the request that makes the change.")


class Changed(BaseModel):
    """The result of a write."""

    changed: int = Field(description="How many sentences, blocks or collections it changed.")


class Previewed(Changed):
    """The result of a write that may have been a dry run."""

    preview: Preview | None = Field(
        None,
        description="It is present only after a dry run.",
        exclude_if=lambda preview: preview is None,
    )


class Error(BaseModel):
    """The answer to every request that fails."""

    error: Problem


Document = dict[str, Any]


class FromASearcher(Protocol):
    """The body of a commit or a pick, as far as it says whom that counts for."""

    collection: str
    visitor: str | None
    user: str | None
