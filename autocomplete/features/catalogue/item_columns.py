"""Finding an item's fields among the columns of any table, JSON file or query."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from autocomplete.errors import InvalidInputError
from autocomplete.features.files.columns import normalize
from autocomplete.features.files.extras import read_data
from autocomplete.features.files.feeds import listing
from autocomplete.features.files.feeds.products import levels
from autocomplete.features.files.feeds.records import TEXT_NAMES, Record, Records
from autocomplete.features.files.options import ReadOptions
from autocomplete.features.files.values import is_no_value, read_count, read_text, shown

_ID_NAMES = ("id", "productid", "itemid", "objectid", "sku")
_COUNT_NAMES = ("count", "popularity", "sales")
_CATEGORY_NAMES = ("category", "categories", "department")
_KEYWORD_NAMES = ("keywords", "brand", "sku", "barcode", "gtin", "ean", "upc", "isbn", "mpn")
_DATA_KEYS = {
    "data": "data",
    "url": "url",
    "link": "url",
    "permalink": "url",
    "image": "image",
    "imageurl": "image",
    "price": "price",
    "label": "label",
}


class ItemColumns:
    """Knows which columns hold which of an item's fields.

    The options may name the columns. Otherwise those with the usual names are used, unless
    `by_name` is false, as for a shop's export whose own reader knows better.
    """

    def __init__(self, records: Records, options: ReadOptions, *, by_name: bool = True) -> None:
        self._header, self._delimiter, self._by_name = records.header, records.delimiter, by_name
        self._id = self._find(options.id_column, "--id-column", _ID_NAMES, only_one=True)
        self._text = self._find(options.text_column, "--text-column", TEXT_NAMES, only_one=True)
        self._count = self._find(options.count_column, "--count-column", _COUNT_NAMES)[:1]
        keywords = (*_KEYWORD_NAMES, *_CATEGORY_NAMES)
        self._keywords = self._find(options.keyword_columns, "--keyword-columns", keywords)
        self._tags = self._find(options.tag_columns, "--tag-columns", ("tags", *_CATEGORY_NAMES))
        self._data = self._find(options.data_columns, "--data-columns", list(_DATA_KEYS))
        # Whoever names such a column in an option has another use for it.
        self._listing = listing.columns_among(n for n in self._header if n not in self.names)

    def _find(
        self, asked: str | None, flag: str, usual: Sequence[str], *, only_one: bool = False
    ) -> list[str]:
        """Return the columns that an option lists, or else those that have one of the usual names.

        An object in JSON may have a key that the first ones lack, so the usual names are all kept
        unless `only_one` is set.
        """
        if asked is None and only_one:
            return [name for name in usual if self._by_name and name in self._header][:1]
        if asked is None:
            present = [name for name in usual if name in self._header]
            return list(dict.fromkeys([*present, usual[0]])) if self._by_name else []
        by_number = {str(number): name for number, name in enumerate(self._header, 1)}
        known = {normalize(written): name for name, written in self._header.items()}
        known |= by_number | {name: name for name in self._header}
        exact = {written: name for name, written in self._header.items()}
        wanted = [] if asked == "none" else asked.split(",")
        for name in wanted:
            if normalize(name) not in known:
                choices = ", ".join(map(shown, self._header.values()))
                raise InvalidInputError(
                    f"there is no column {shown(name)}. Give {flag} one of: {choices}"
                )
        return [exact.get(name) or known[normalize(name)] for name in wanted]

    @property
    def names(self) -> list[str]:
        """The normalised names of all the columns that are used."""
        return [*self._id, *self._text, *self._count, *self._keywords, *self._tags, *self._data]

    def check(self) -> None:
        """Raise InvalidInputError if there is no column for the ids, or none for the texts."""
        for found, what in ((self._id, "id"), (self._text, "text")):
            if self._header and not found:
                choices = ", ".join(map(shown, self._header.values()))
                raise InvalidInputError(
                    f"no column holds the items' {what}s. Give --{what}-column one of: {choices}"
                )

    def describe(self) -> str:
        """Return a phrase that tells the user where each field comes from."""
        roles = {"id": self._id, "text": self._text, "count": self._count}
        roles |= {"keywords": self._keywords, "tags": self._tags, "data": self._data}
        roles["whether it is for sale"] = self._listing
        written = {
            role: ", ".join(shown(self._header[name]) for name in names if name in self._header)
            for role, names in roles.items()
        }
        return "; ".join(f"{role} from {names}" for role, names in written.items() if names)

    def id_in(self, cells: dict[str, Any]) -> str:
        """Return the id of a record whose other cells may be bad, or "" if the id is bad too."""
        with suppress(InvalidInputError):
            return read_text(cells.get(self._id[0]))
        return ""

    def is_listed(self, record: Record) -> bool:
        return listing.is_listed(record, self._listing)

    def fields(self, record: Record) -> dict[str, Any]:
        """Return the fields that a record fills, as `put_items` takes them."""
        cells = record.cells
        fields: dict[str, Any] = {"keywords": [], "tags": [], "data": {}}
        for role, names in (("id", self._id), ("text", self._text)):
            if names:
                fields[role] = read_text(cells.get(names[0]))
        if self._count and not is_no_value(count := cells.get(self._count[0])):
            fields["count"] = count if type(count) is int else read_count(count, self._delimiter)
        for name, cell in _filled(cells, self._keywords):
            fields["keywords"] += _values(name, cell)
        for name, cell in _filled(cells, self._tags):
            fields["tags"] += _values("tags" if name not in _CATEGORY_NAMES else name, cell)
        for name, cell in _filled(cells, self._data):
            fields["data"] |= read_data(_DATA_KEYS.get(name) or self._header[name], cell)
        if self._by_name and not is_no_value(cells.get("hidden")):
            fields["hidden"] = listing.is_true(record, "hidden")
        return fields


def _filled(cells: dict[str, Any], names: list[str]) -> Iterator[tuple[str, Any]]:
    return ((name, cells[name]) for name in names if cells.get(name) not in (None, ""))


def _values(column: str, cell: object) -> list[str]:
    """Return the keywords or tags in a cell.

    It may hold a JSON list. Commas separate values only in a column that is named for several,
    since a brand may have a comma of its own.
    """
    if isinstance(cell, str) and cell.startswith("["):
        with suppress(ValueError, RecursionError):
            cell = json.loads(cell)
    if isinstance(cell, list):
        values = list(map(read_text, cell))
    else:
        is_list = column in ("keywords", "tags", "categories")
        values = read_text(cell).split(",") if is_list else [read_text(cell)]
    return levels(values) if column in _CATEGORY_NAMES else [v for v in values if v.strip()]
