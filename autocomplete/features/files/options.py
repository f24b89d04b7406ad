"""The options that say how a file is read, as methods, routes and commands take them."""

from dataclasses import dataclass, fields
from typing import Annotated, Any, ClassVar, Literal

from autocomplete.arguments import Argument
from autocomplete.errors import InvalidInputError
from autocomplete.results import CollectionKind

Format = Literal["csv", "tsv", "json", "jsonl", "xlsx", "lines", "uniq", "frequencies"]
Columns = str | Any | None
"""A caller may also give a column's number, or a list of columns. The readers get one text."""

_ONLY_FOR_SEARCHES = "query_parameter visitor_column learned date_column results_column".split()


def _column(help: str, default_in_words: str | None = None) -> Argument:
    return Argument(help, "NAME", default_in_words, sent_as=str | None)


def _columns(help: str, default_in_words: str) -> Argument:
    return Argument(help, "NAMES", default_in_words, sent_as=list[str] | None)


@dataclass(kw_only=True)
class TextOptions:
    """Where a file has its texts."""

    format: Annotated[
        Format | None, Argument("Read the file in this format instead of detecting it.")
    ] = None
    encoding: Annotated[
        str | None,
        Argument(
            "Read the file in this encoding.", "NAME", "UTF-8, or what its byte-order mark says"
        ),
    ] = None
    text_column: Annotated[
        Columns, _column("Take the texts from this column. Give its name, or its number from 1.")
    ] = None
    sheet: Annotated[str | None, Argument("Read this sheet of a workbook.", "NAME")] = None


@dataclass(kw_only=True)
class SearchOptions(TextOptions):
    """Where a file has all else that it says about its searches."""

    count_column: Annotated[
        Columns, _column('Take the counts from this column. With "none", each row counts once.')
    ] = None
    date_column: Annotated[
        Columns,
        _column('Take the dates from this column. With "none", each row counts as of today.'),
    ] = None
    tag_columns: Annotated[Columns, _columns("Take the tags from these columns.", "tags")] = None
    data_columns: Annotated[
        Columns, _columns("Attach these columns as data.", "url, image, label, data")
    ] = None
    results_column: Annotated[
        Columns, _column("Take the number of results from this column.", "nbHits, results")
    ] = None
    visitor_column: Annotated[
        Columns, _column("Take the visitors from this column. This implies --learned.")
    ] = None
    query_parameter: Annotated[
        str | None,
        Argument("Read an access log, in which this parameter holds the search.", "NAME"),
    ] = None
    search_path: Annotated[
        str | None,
        Argument(
            "In an access log, count only the requests for this path.", "PATH", other_flag="--path"
        ),
    ] = None
    skip_bad_rows: Annotated[bool, Argument("Leave bad rows out instead of stopping.")] = False


@dataclass(kw_only=True)
class ItemOptions:
    """The options that apply only to the items of a catalogue."""

    id_column: Annotated[
        Columns, _column("Take the ids of items from this column.", "id, or else sku")
    ] = None
    keyword_columns: Annotated[
        Columns,
        _columns(
            "Take the keywords of items from these columns.", "keywords, brand, sku and others"
        ),
    ] = None
    hide_sold_out: Annotated[bool, Argument("Do not suggest a feed's sold-out products.")] = False
    base_url: Annotated[
        str | None, Argument("Complete relative links with this address.", "URL")
    ] = None


@dataclass(kw_only=True)
class ReadOptions(ItemOptions, SearchOptions):
    """All options for reading a file."""

    learned: Annotated[
        bool, Argument("Treat the rows as visitors' searches, to which thresholds apply.")
    ] = False

    is_word_list: ClassVar[bool] = False
    """Whether the texts are neither counted nor made suggestions, as for `block --from`.

    Such a command has only the `TextOptions`, so an error may advise no other option.
    """
    needs_dates: ClassVar[bool] = False
    """Whether a row with an unclear date is a bad row."""

    def __post_init__(self) -> None:
        """Make one text of each choice of columns, and set `learned` where others imply it."""
        for name, value in vars(self).items():
            if name.endswith(("_column", "_columns")) and value is not None:
                many = isinstance(value, list | tuple)
                setattr(self, name, (",".join(map(str, value)) or "none") if many else str(value))
        if self.query_parameter or self.visitor_column:
            self.learned = True
        elif self.search_path is not None:
            raise InvalidInputError("--path is for an access log. Give --query-parameter too.")

    def check_for(self, kind: CollectionKind) -> None:
        """Raise InvalidInputError if an option applies only to the other kind of collection."""
        only_for_items = [field.name for field in fields(ItemOptions)]
        for name in _ONLY_FOR_SEARCHES if kind == "items" else only_for_items:
            if getattr(self, name):
                holds = "a catalogue" if kind == "items" else "a collection of searches"
                raise InvalidInputError(
                    f"--{name.replace('_', '-')} does not apply to {holds}. "
                    "Leave it out, or name another collection."
                )
