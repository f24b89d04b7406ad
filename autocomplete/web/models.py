"""The models of requests and answers. They validate requests, and /openapi.json is built from them.

A model's docstring appears in that document, so it is written for those who call the routes.
"""

from datetime import date, datetime
from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter

from autocomplete.admin.queries import MAX_PAGE
from autocomplete.formats.columns import Format
from autocomplete.model.daily_stats import DAYS_KEPT
from autocomplete.model.search_events import MAX_BATCH, MAX_PICKED
from autocomplete.model.sentences import DEFAULT_LIMIT, TOP
from autocomplete.model.settings import (
    MATCH_KINDS,
    MAX_USER_HISTORY,
    NAME_PATTERN,
    CollectionSettings,
)
from autocomplete.model.text import MAX_COUNT, MAX_LENGTH, MatchingName
from autocomplete.results import (
    AuditEntry,
    Block,
    Collection,
    CollectionKind,
    ExportFormat,
    FoundBy,
    Leftover,
    Only,
    Order,
    Preview,
    RuleChange,
    Source,
    VisitorData,
)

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
Id = Annotated[str | int, Field(description="The item's id.", examples=["D-1"])]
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
ReportedResults = Annotated[
    Results | None, Field(description=f"How many results the search returned. {_NEEDS_TRUST}")
]
Typed = Annotated[Text | None, Field(description="What the visitor had typed into the field.")]
Picked = Annotated[
    Annotated[int, Field(ge=1, le=MAX_PICKED)] | None,
    Field(description="The place of the suggestion that the visitor picked, counting from 1."),
]
Lenient = Annotated[
    bool,
    Field(
        description="If true, an invalid token or an unknown tag is left out with a warning, and "
        "does not fail the request."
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
DryRun = Annotated[
    bool, Field(description="If true, it only reports what would happen, and changes nothing.")
]
PageSize = Annotated[int, Field(ge=1, le=MAX_PAGE, description="The most rows to list.")]
Offset = Annotated[int, Field(ge=0, le=MAX_COUNT, description="How many rows to skip first.")]
# Bodies are validated strictly, and JSON has no type for a time.
Time = Annotated[AwareDatetime, BeforeValidator(TypeAdapter(datetime).validate_python)]
PinStart = Annotated[
    Time | None, Field(description="When the pin starts, in ISO 8601 with a zone.")
]
PinEnd = Annotated[Time | None, Field(description="When the pin ends, in ISO 8601 with a zone.")]
Span = Annotated[list[int], Field(min_length=2, max_length=2)]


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


class CommitBody(BaseModel):
    """One search, as `POST /commit` takes it."""

    text: Text
    collection: Name = "default"
    count: Count = Field(
        1, description="How many searches to count. Only a trusted back end may send more than 1."
    )
    visitor: Visitor = None
    user: User = None
    tags: CommitTags = None
    results: ReportedResults = None
    typed: Typed = None
    picked: Picked = None
    lenient: Lenient = False


class PickBody(BaseModel):
    """One pick of a catalogue's item, as `POST /pick` takes it."""

    id: Id
    collection: Name = "default"
    visitor: Visitor = None
    user: User = None
    lenient: Lenient = False


class BatchItem(BaseModel):
    """One search within a batch."""

    model_config = ConfigDict(extra="forbid")

    text: Text
    count: Count = 1
    visitor: Visitor = None
    user: User = None
    tags: CommitTags = None
    results: ReportedResults = None
    typed: Typed = None
    picked: Picked = None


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


class SourceRow(BaseModel):
    """What a source says about one sentence."""

    model_config = ConfigDict(extra="forbid")

    text: Text
    count: int = Field(1, ge=0, le=MAX_COUNT, description="The count that the source gives it.")
    tags: OwnTags = None
    data: Data = None
    results: ReportedResults = None


class OneSource(InCollection):
    """A request about one named source."""

    name: str = Field(description="The source's name.", examples=["featured"])


class ReplaceSource(OneSource):
    """The rows that a source is to be made equal to."""

    rows: list[SourceRow] = Field(description="All of the rows that the source is to have.")
    force: Force = False


class ItemIn(BaseModel):
    """One item of a catalogue."""

    model_config = ConfigDict(extra="forbid")

    id: Id
    text: Text
    count: int | None = Field(None, ge=0, le=MAX_COUNT, description="Its popularity.")
    keywords: list[str | int] | str | None = Field(None, description="Further texts that find it.")
    tags: OwnTags = None
    data: Data = None
    hidden: bool = Field(False, description="If true, it is kept but not suggested.")


class PutItems(InCollection):
    """Items to add to a catalogue, or to update in it."""

    items: list[ItemIn] = Field(description="The items to write.")


class ReplaceItems(PutItems):
    """The items that a catalogue is to be made equal to."""

    force: Force = False


class RemoveItems(InCollection):
    """Items to remove from a catalogue."""

    ids: list[Id] = Field(description="The ids of the items to remove.")


class Upload(InCollection):
    """A file to import, with the options of `import_file`."""

    name: str = Field(max_length=255, description="The file's name.", examples=["searches.csv"])
    content: str = Field(description="The file's bytes, in base64.", examples=["b2FrIGRlc2s="])
    format: Format | None = None
    encoding: str | None = None
    query_parameter: str | None = None
    search_path: str | None = None
    visitor_column: str | None = None
    text_column: str | None = None
    count_column: str | None = None
    date_column: str | None = None
    results_column: str | None = None
    tag_columns: list[str] | None = None
    data_columns: list[str] | None = None
    sheet: str | None = None
    tags: Tags | None = None
    source: str | None = None
    id_column: str | None = None
    keyword_columns: list[str] | None = None
    base_url: str | None = None
    hide_sold_out: bool = False
    replace: bool = False
    skip_bad_rows: bool = False
    learned: bool = False
    force: bool = False
    again: bool = False
    undo: bool = False
    dry_run: DryRun = False


class ExportQuery(InCollection):
    """The query of `GET /admin/export`."""

    format: ExportFormat = Field("jsonl", description="The format of the file.")


class OneTag(InCollection):
    """A request about one tag."""

    tag: str = Field(description="The tag's name.")


class InsightQuery(InCollection):
    """The period to report on, and the number of rows in each list."""

    days: int = Field(7, ge=1, le=DAYS_KEPT, description="How many days to report on.")
    until: date | None = Field(None, description="The last day, which defaults to today in UTC.")
    limit: PageSize = 20


class Texts(InCollection):
    """A request about one text or several."""

    text: Text | list[Text] = Field(description="One text, or a list of them.")


class Disallowing(Texts):
    """Words or phrases to which blocks are to apply again."""

    dry_run: DryRun = False


class Unblocking(Texts):
    """Blocks to remove."""

    exact: bool = Field(
        False, description="If true, the block applies only to the sentence that equals its text."
    )


class Blocking(Unblocking):
    """Blocks to add."""

    dry_run: DryRun = False


class SetSynonyms(InCollection):
    """The groups that replace all synonyms."""

    groups: list[list[Text]] = Field(
        description="All groups of synonyms.", examples=[[["sofa", "couch"]]]
    )


class OnePerson(BaseModel):
    """A request about one user or address. The collection "*" stands for all of them."""

    model_config = ConfigDict(extra="forbid")

    visitor: Text = Field(description="The id of a user or a visitor, or an IP address.")
    collection: NameOrAll = "default"


class RecentQuery(BaseModel):
    """The query of `GET /recent`."""

    q: Text | None = Field(None, description="What has been typed.")
    prefix: Text | None = Field(None, description="Another name for q.")
    limit: int = Field(5, ge=1, le=MAX_USER_HISTORY, description="The most searches to return.")
    collection: Name = "default"
    user: User = None


class RemoveRecent(OneText):
    """One of a user's recent searches, to be removed."""

    user: User = None


class SentencesQuery(InCollection):
    """Which page of which stored sentences to list."""

    search: str = Field("", description="List only the sentences that contain this text.")
    order: Order = Field(
        "count", description="Whether the highest counts or the newest come first."
    )
    hidden: bool = Field(False, description="If true, list only those that are not suggested.")
    only: Only | None = Field(None, description="List only the sentences of this group.")
    limit: PageSize = 50
    offset: Offset = 0


class ExplainQuery(OneText):
    """A sentence to explain, and the question for which to explain its place."""

    prefix: str | None = Field(None, description="What was typed. It defaults to the whole text.")
    tags: OnlyTags = None
    prefer: PreferredTags = None


class Named(BaseModel):
    """A request that must name its collection."""

    model_config = ConfigDict(extra="forbid")

    collection: Name


class Configure(InCollection):
    """New values for some of a collection's settings."""

    settings: CollectionSettings = Field(
        description="The settings to change. The others stay as they are."
    )
    dry_run: DryRun = False


class CreateCollection(Named):
    """A collection to make."""

    matching: MatchingName = Field(
        "folded", description="Folded matching ignores case and accents."
    )
    kind: CollectionKind = Field("searches", description="A collection of items is a catalogue.")
    like: Name | None = Field(None, description="A collection whose rules it starts with.")
    settings: CollectionSettings = Field(CollectionSettings(), description="Its settings.")


class DropCollection(Named):
    """A collection to remove."""

    permanently: bool = Field(False, description="If true, no later commit creates it again.")


class InAnyCollection(BaseModel):
    """A request about one collection, or with "*" about all of the caller's."""

    model_config = ConfigDict(extra="forbid")

    collection: NameOrAll = "*"


class AuditQuery(InAnyCollection):
    """Which page of the audit trail to list."""

    limit: PageSize = 100
    offset: Offset = 0


class ApplyRules(InAnyCollection):
    """A rules file to apply."""

    rules: str = Field(description="The file's text, in TOML.", examples=["[collections.default]"])
    dry_run: DryRun = False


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


class Select2Item(BaseModel):
    """One suggestion, as Select2 reads it."""

    id: str
    text: str


class Select2(BaseModel):
    """The suggestions, as Select2 reads them."""

    results: list[Select2Item]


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


class PickOut(Warned):
    """The item that a pick was counted for, with its new count."""

    id: str
    count: int | None = Field(
        None,
        description="It is absent if show_counts is off.",
        exclude_if=lambda count: count is None,
    )


class BatchOut(BaseModel):
    """The sentence of each of a batch's searches, in order."""

    sentences: list[CommitOut]


class Recent(BaseModel):
    """A user's own latest searches."""

    recent: list[str] = Field(description="The searches, newest first.")
    data: dict[str, dict[str, Any]] = Field(
        {}, description="The data of those that have some, by text.", exclude_if=lambda d: not d
    )


class VisitorRecords(BaseModel):
    """All that is held on one person, by collection."""

    collections: list[VisitorData]


class Health(BaseModel):
    """The process is running."""

    status: Literal["ok"] = "ok"


class Readiness(Health):
    """The process can answer suggestions."""

    stale_seconds: float = Field(
        description="The seconds since the suggestions were last known to agree with the database."
    )


class Changed(BaseModel):
    """The result of a write."""

    changed: int = Field(description="How many sentences, blocks or collections it changed.")


class Erased(Changed):
    """The result of forgetting a person."""

    left: list[Leftover] = Field(description="What still holds one of their texts.")


class Previewed(Changed):
    """The result of a write that may have been a dry run."""

    preview: Preview | None = Field(
        None,
        description="It is present only after a dry run.",
        exclude_if=lambda preview: preview is None,
    )


class BlocksAdded(Changed):
    """How many blocks are new, and what they hide."""

    hides: int = Field(description="How many sentences they hide that could be suggested.")
    examples: list[str]


class Queued(BaseModel):
    """The answer to a commit that is written later."""

    queued: bool = Field(
        description="It is false if the queue was full, and the commit was dropped."
    )


class RulesFile(BaseModel):
    """The rules of collections."""

    rules: str = Field(description="The file's text, in TOML.")


class RuleChanges(BaseModel):
    """How a rules file differs from the database."""

    changes: list[RuleChange]
    previews: dict[str, Preview] = Field(
        {}, description="After a dry run, what would happen to each collection."
    )


class AuditTrail(BaseModel):
    """Admins' changes, newest first."""

    entries: list[AuditEntry]


class TagNames(BaseModel):
    """A collection's tags."""

    tags: list[str]


class Sources(BaseModel):
    """A collection's sources."""

    sources: list[Source]


class Allowed(BaseModel):
    """The words and phrases that are exempt from a collection's blocks."""

    allowed: list[str]


class Synonyms(BaseModel):
    """A collection's groups of synonyms."""

    groups: list[list[str]]


class Blocks(BaseModel):
    """A collection's blocks."""

    blocks: list[Block]


class Collections(BaseModel):
    """Collections with their settings."""

    collections: list[Collection]


class Error(BaseModel):
    """The answer to every request that fails."""

    error: Problem


Document = dict[str, Any]
