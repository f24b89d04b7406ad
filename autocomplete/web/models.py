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
from autocomplete.model.sentences import TOP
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
    Only,
    Order,
    Preview,
    RuleChange,
    Source,
    VisitorData,
)

_KIND = f"({'|'.join(MATCH_KINDS)})"

# The collection's own rules check texts, since the limit applies after cleaning.
Text = Annotated[str, Field(description=f"At most {MAX_LENGTH} characters.", examples=["oak desk"])]
User = Annotated[str, Field(description="Needs the commit_token. A token's user is its sub.")]
Name = Annotated[str, Field(pattern=f"^{NAME_PATTERN}$", examples=["default"])]
Id = Annotated[str | int, Field(description="An item's id.", examples=["D-1"])]
Count = Annotated[int, Field(ge=1, le=MAX_COUNT)]
Results = Annotated[int, Field(ge=0, le=MAX_COUNT)]
Picked = Annotated[int, Field(ge=1, le=MAX_PICKED, description="The suggestion's place.")]
TagList = Annotated[str, Field(description="With commas between them.", examples=[""])]
Tags = list[str] | TagList
Lenient = Annotated[
    bool,
    Field(description="Count it without an invalid token or unknown tags, and answer a warning."),
]
# Bodies are validated strictly, and JSON has no type for a time.
Time = Annotated[AwareDatetime, BeforeValidator(TypeAdapter(datetime).validate_python)]
Span = Annotated[list[int], Field(min_length=2, max_length=2)]


class SuggestQuery(BaseModel):
    """The query of `GET /suggest`."""

    q: Text | None = Field(None, description="What has been typed. It may be empty.")
    term: Text | None = Field(None, description="Another name for q.")
    limit: int = Field(3, ge=1, le=TOP)
    collection: str = Field("default", examples=["default"])
    matches: str | None = Field(
        None, pattern=f"^{_KIND}(,{_KIND})*$", description="Narrows the collection's kinds."
    )
    tags: TagList | None = None
    prefer: TagList | None = None
    all_tags: TagList | None = None
    top_tags: int = Field(0, ge=0, le=TOP, description="How many of its tags each one gets.")
    sections: str | None = Field(
        None,
        description="Collections with their limits, as in default:5,products:3. It replaces "
        "collection and limit, and the answer then has sections in place of suggestions.",
        examples=[""],
    )
    # Described as one value, so that a generated client gets one type of answer.
    format: Literal["json", "list", "select2", "options", "opensearch"] = Field(
        "json",
        description="list, select2, options and opensearch give other shapes, for those widgets.",
        json_schema_extra={"enum": ["json"]},
    )


class CommitBody(BaseModel):
    """One search, as `POST /commit` takes it."""

    text: Text
    collection: Name = "default"
    count: Count = Field(1, description="Above 1 it needs the commit_token.")
    visitor: Text | None = Field(None, description="Needs the commit_token.")
    user: User | None = None
    tags: Tags | None = Field(None, description="A new one needs the commit_token.")
    results: Results | None = Field(None, description="Needs the commit_token.")
    typed: Text | None = None
    picked: Picked | None = None
    lenient: Lenient = False


class PickBody(BaseModel):
    """One pick of a catalogue's item, as `POST /pick` takes it."""

    id: Id
    collection: Name = "default"
    visitor: Text | None = Field(None, description="Needs the commit_token.")
    user: User | None = None
    lenient: Lenient = False


class BatchItem(BaseModel):
    """One search within a batch."""

    model_config = ConfigDict(extra="forbid")

    text: Text
    count: Count = 1
    visitor: Text | None = None
    user: Text | None = None
    tags: Tags | None = None
    results: Results | None = None
    typed: Text | None = None
    picked: Picked | None = None


class BatchBody(BaseModel):
    """Several searches. `visitor`, `user` and `tags` apply to those that name none."""

    sentences: list[BatchItem] = Field(max_length=MAX_BATCH)
    collection: Name = "default"
    visitor: Text | None = None
    user: Text | None = None
    tags: Tags | None = None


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

    count: int = Field(ge=0, le=MAX_COUNT)
    tags: Tags | None = None


class SetData(OneText):
    """A sentence's new data. Null removes the data."""

    data: dict[str, Any] | None


class SetResults(InCollection):
    """How many results each search returns now. Null stands for unknown."""

    results: dict[str, Results | None] = Field(description="By text.", examples=[{"oak desk": 0}])


class Pin(OneText):
    """A sentence to pin, optionally only from a start or until an end."""

    start: Time | None = None
    end: Time | None = None


class PinTimes(BaseModel):
    """The times between which a pin is in force."""

    model_config = ConfigDict(extra="forbid")

    start: Time | None = None
    end: Time | None = None


class Expected(BaseModel):
    """A sentence's values as the caller last saw them. If one has changed, nothing is saved."""

    model_config = ConfigDict(extra="forbid")

    seeded: int = 0
    data: dict[str, Any] = {}
    pin: bool | PinTimes = False


class Edit(OneText):
    """Several changes to one sentence. What is left out stays as it is."""

    count: int | None = Field(None, ge=0, le=MAX_COUNT)
    add_tags: Tags | None = None
    remove_tags: Tags | None = None
    data: dict[str, Any] | None = Field(None, description="The keys to change. Null removes one.")
    pin: bool | PinTimes | None = None
    expected: Expected | None = None


class SourceRow(BaseModel):
    """What a source says about one sentence."""

    model_config = ConfigDict(extra="forbid")

    text: Text
    count: int = Field(1, ge=0, le=MAX_COUNT)
    tags: Tags | None = None
    data: dict[str, Any] | None = None
    results: Results | None = None


class OneSource(InCollection):
    """A request about one named source."""

    name: str = Field(examples=["catalogue"])


class ReplaceSource(OneSource):
    """The rows that a source is to be made equal to."""

    rows: list[SourceRow]
    force: bool = False


class ItemIn(BaseModel):
    """One item of a catalogue."""

    model_config = ConfigDict(extra="forbid")

    id: Id
    text: Text
    count: int | None = Field(None, ge=0, le=MAX_COUNT)
    keywords: list[str | int] | str | None = None
    tags: Tags | None = None
    data: dict[str, Any] | None = None
    hidden: bool = False


class PutItems(InCollection):
    """Items to add to a catalogue, or to update in it."""

    items: list[ItemIn]


class ReplaceItems(PutItems):
    """The items that a catalogue is to be made equal to."""

    force: bool = False


class RemoveItems(InCollection):
    """Items to remove from a catalogue."""

    ids: list[Id]


class Upload(InCollection):
    """A file to import, with the options of `import_file`."""

    name: str = Field(max_length=255, description="The file's.", examples=["searches.csv"])
    content: str = Field(description="Its bytes, in base64.", examples=["b2FrIGRlc2s="])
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
    dry_run: bool = False


class ExportQuery(InCollection):
    """The query of `GET /admin/export`."""

    format: ExportFormat = "jsonl"


class OneTag(InCollection):
    """A request about one tag."""

    tag: str


class InsightQuery(InCollection):
    """The period to report on, and the number of rows in each list."""

    days: int = Field(7, ge=1, le=DAYS_KEPT)
    until: date | None = None
    limit: int = Field(20, ge=1, le=MAX_PAGE)


class Texts(InCollection):
    """A request about one text or several."""

    text: Text | list[Text]


class Disallowing(Texts):
    """Words or phrases to which blocks are to apply again."""

    dry_run: bool = Field(False, description="Only say what it would hide.")


class Unblocking(Texts):
    """Blocks to remove."""

    exact: bool = False


class Blocking(Unblocking):
    """Blocks to add."""

    dry_run: bool = Field(False, description="Only say what it would hide.")


class SetSynonyms(InCollection):
    """The groups that replace all synonyms."""

    groups: list[list[Text]] = Field(examples=[[["sofa", "couch"]]])


class Visitor(BaseModel):
    """A request about one user or address. The collection "*" stands for all of them."""

    model_config = ConfigDict(extra="forbid")

    visitor: Text
    collection: str = Field("default", pattern=rf"^({NAME_PATTERN}|\*)$", examples=["default"])


class RecentQuery(BaseModel):
    """The query of `GET /recent`."""

    q: Text | None = Field(None, description="What has been typed.")
    prefix: Text | None = Field(None, description="Another name for q.")
    limit: int = Field(5, ge=1, le=MAX_USER_HISTORY)
    collection: Name = "default"
    user: User | None = None


class RemoveRecent(OneText):
    """One of a user's recent searches, to be removed."""

    user: User | None = None


class SentencesQuery(InCollection):
    """Which page of which stored sentences to list."""

    search: str = ""
    order: Order = "count"
    hidden: bool = False
    only: Only | None = None
    limit: int = Field(50, ge=1, le=MAX_PAGE)
    offset: int = Field(0, ge=0, le=MAX_COUNT)


class ExplainQuery(OneText):
    """A sentence to explain, and the question for which to explain its place."""

    prefix: str | None = None
    tags: TagList | None = None
    prefer: TagList | None = None


class Named(BaseModel):
    """A request that must name its collection."""

    model_config = ConfigDict(extra="forbid")

    collection: Name


class Configure(InCollection):
    """New values for some of a collection's settings."""

    settings: CollectionSettings = Field(description="Only those given are changed.")
    dry_run: bool = Field(False, description="Only say what it would hide and delete.")


class CreateCollection(Named):
    """A collection to make."""

    matching: MatchingName = "folded"
    kind: CollectionKind = "searches"
    like: Name | None = Field(None, description="A collection whose rules it starts with.")
    settings: CollectionSettings = CollectionSettings()


class DropCollection(Named):
    """A collection to remove."""

    permanently: bool = Field(False, description="Keeps its tokens from making it again.")


class InAnyCollection(BaseModel):
    """A request about one collection, or with "*" about all of the caller's."""

    model_config = ConfigDict(extra="forbid")

    collection: str = Field("*", pattern=rf"^({NAME_PATTERN}|\*)$", examples=["default"])


class AuditQuery(InAnyCollection):
    """Which page of the audit trail to list."""

    limit: int = Field(100, ge=1, le=MAX_PAGE)
    offset: int = Field(0, ge=0, le=MAX_COUNT)


class ApplyRules(InAnyCollection):
    """A rules file to apply."""

    rules: str = Field(description="The file's text, in TOML.", examples=["[collections.default]"])
    dry_run: bool = Field(False, description="Only say what would change.")


class SuggestionOut(BaseModel):
    """One suggestion."""

    text: str
    count: int | None = Field(
        None, description="Absent for a tail or a phrase, or without show_counts."
    )
    match: FoundBy
    highlight: Span = Field(description="The first of the highlights.")
    highlights: list[Span] = Field(description="Each match's start and end, in code points.")
    data: dict[str, Any] | None = Field(None, description="Absent unless the sentence has some.")
    id: str | None = Field(None, description="Absent unless it is an item of a catalogue.")
    tags: list[str] | None = Field(None, description="Absent unless top_tags is given.")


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
    """An answer that says so if a lenient request could be counted only in part."""

    warning: Problem | None = Field(None, exclude_if=lambda warning: warning is None)


class CommitOut(Warned):
    """The sentence that a search was counted for, with its new count."""

    text: str
    count: int | None = Field(
        None, description="Absent if show_counts is off.", exclude_if=lambda count: count is None
    )


class PickOut(Warned):
    """The item that a pick was counted for, with its new count."""

    id: str
    count: int | None = Field(
        None, description="Absent if show_counts is off.", exclude_if=lambda count: count is None
    )


class BatchOut(BaseModel):
    """The sentence of each of a batch's searches, in order."""

    sentences: list[CommitOut]


class Recent(BaseModel):
    """A user's own latest searches."""

    recent: list[str] = Field(description="Newest first.")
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

    stale_seconds: float = Field(description="Since the cache last equalled the database.")


class Changed(BaseModel):
    """The result of a write."""

    changed: int = Field(description="How many sentences, blocks or collections it changed.")


class Previewed(Changed):
    """The result of a write that may have been a dry run."""

    preview: Preview | None = Field(
        None, description="Only after a dry run.", exclude_if=lambda preview: preview is None
    )


class BlocksAdded(Changed):
    """How many blocks are new, and what they hide."""

    hides: int = Field(description="How many sentences they hide that could be suggested.")
    examples: list[str]


class Queued(BaseModel):
    """The answer to a commit that is written later."""

    queued: bool = Field(description="False if the queue was full, and the commit was dropped.")


class RulesFile(BaseModel):
    """The rules of collections."""

    rules: str = Field(description="The file's text, in TOML.")


class RuleChanges(BaseModel):
    """How a rules file differs from the database."""

    changes: list[RuleChange]
    previews: dict[str, Preview] = Field({}, description="By collection, after a dry run.")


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
