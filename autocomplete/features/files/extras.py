"""Reading the columns beside the text and the count: tags, data, results, date and visitor."""

import json
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from pydantic import ValidationError

from autocomplete.core.text import MAX_COUNT, Matching, check_label, is_blank
from autocomplete.core.validation import clean_data, clean_tag, clean_tags, describe, split_list
from autocomplete.errors import InvalidInputError
from autocomplete.features.files import own_export, values
from autocomplete.features.files.columns import Layout, normalize
from autocomplete.features.files.dates import DateColumn
from autocomplete.features.files.export_writer import HEADER
from autocomplete.features.files.known_layouts import EXTRA_NAMES, OURS
from autocomplete.features.files.options import ReadOptions
from autocomplete.features.files.rows import Exported, Row, with_visitors

_OPTIONS = {"tags": "--tag-columns", "data": "--data-columns", "results": "--results-column"}


class ExtraColumns:
    """Finds a table's extra columns, and adds their values to each row.

    It goes by names and not by positions, because an object in a JSON file may have keys that no
    other object has.
    """

    def __init__(
        self, layout: Layout, options: ReadOptions, matching: Matching, dates: DateColumn
    ) -> None:
        self._layout, self._options, self._matching, self._dates = layout, options, matching, dates
        self.names = [str(name or "") for name in layout.header or range(1, layout.width + 1)]
        self._taken = {
            self.names[at] for at in (layout.text, layout.count, layout.visitor) if at is not None
        }
        # A spreadsheet that has saved our table again keeps its header, if not its signature.
        is_ours = list(map(normalize, self.names[: len(HEADER)])) == HEADER
        self._waiting = self.names[len(HEADER) - 1] if is_ours else None
        self._taken |= {self._waiting} if self._waiting else set()
        asked = {
            "tags": options.tag_columns,
            "data": options.data_columns,
            "results": options.results_column,
        }
        self._asked = {role: self._find(role, names) for role, names in asked.items() if names}
        # Data is shown to everyone, while the URLs in a log are its visitors' own business. So a
        # log gives no data unless it is asked for.
        if options.learned or layout.date is not None:
            self._asked.setdefault("data", set())
        self._roles = lru_cache(maxsize=1000)(self._roles_of)
        self.is_empty = (layout.date, layout.visitor, self._waiting) == (
            None,
            None,
            None,
        ) and not any(map(self._roles, self.names))
        """Whether the table has no extra column, so that a row is only a text and a count."""
        self.unread_dates = 0

    def _find(self, role: str, listed: str) -> set[str]:
        """Return the names of the columns that an option lists, or raise InvalidInputError."""
        by_number = {str(number): name for number, name in enumerate(self.names, 1)}
        known = by_number | {normalize(name): name for name in self.names}
        wanted = [] if listed == "none" else [name.strip() for name in listed.split(",")]
        for name in wanted:
            if normalize(name) not in known:
                choices = ", ".join(map(values.shown, self.names))
                raise InvalidInputError(
                    f"there is no column {values.shown(name)}. "
                    f'Give {_OPTIONS[role]} some of: {choices}; or "none"'
                )
        return {known[normalize(name)] for name in wanted}

    def _roles_of(self, name: str) -> list[str]:
        """Return which of "tags", "data" and "results" the column of this name supplies."""

        def has(role: str) -> bool:
            if role in self._asked:
                return name in self._asked[role]
            return name not in self._taken and normalize(name) in EXTRA_NAMES[role]

        return list(filter(has, EXTRA_NAMES))

    def notes(self) -> Iterable[str]:
        """Yield notes for the user on the columns that were used or ignored, and unclear dates."""
        for role in EXTRA_NAMES:
            if used := [values.shown(name) for name in self.names if role in self._roles(name)]:
                yield f"Took {role} from {', '.join(used)}."
        date = None if self._layout.date is None else self.names[self._layout.date]
        known = {*self._taken, date, "", *Exported.model_fields}
        unused = [name for name in self.names if name not in known and not self._roles(name)]
        if unused and self._layout.header:
            names = ", ".join(map(values.shown, unused[:10]))
            yield f"These columns are not used: {names}. See --tag-columns and --data-columns."
        if self.unread_dates:
            yield f"{self.unread_dates:,} rows count as of today, as their dates are unclear."

    def add_to(self, row: Row, named: dict[str, Any], delimiter: str | None) -> Row:
        """Return the row with the extra values in `named`, which holds its cells by column name.

        Raises InvalidInputError if one of them makes it a bad row.
        """
        tags: list[str] = []
        data: dict[str, Any] = {}
        results = None
        for name, cell in named.items():
            if _is_blank_cell(cell):
                continue
            for role in self._roles(name):
                if role == "tags":
                    tags += _read_tags(cell)
                elif role == "data":
                    data |= read_data(name, cell)
                else:
                    results = self._read_results(cell, delimiter)
        if self._waiting and normalize(named.get(self._waiting)) == "yes":
            row = with_visitors(row, 0)
        return row._replace(
            tags=clean_tags(tags) if tags else (),
            data=clean_data(data) if data else "",
            results=results,
            at=self._read_date(named),
            visitor=self._read_visitor(named),
        )

    def _read_results(self, cell: object, delimiter: str | None) -> int | None:
        """Return the number of results. A bad one is an error only if the user chose the column."""
        try:
            return values.read_count(cell, delimiter)
        except InvalidInputError:
            if "results" in self._asked:
                raise InvalidInputError(f"the results {values.shown(cell)} are no count") from None
            return None

    def _read_visitor(self, named: dict[str, Any]) -> str | None:
        """Return the row's visitor, or None if it names none."""
        cell = None if self._layout.visitor is None else named.get(self.names[self._layout.visitor])
        if values.is_no_value(cell):
            return None
        return check_label(values.read_text(cell).strip(), "visitor")

    def _read_date(self, named: dict[str, Any]) -> float | None:
        """Return the row's time. An unclear date makes a bad row only if dates were asked for."""
        if self._layout.date is None:
            return None
        try:
            return max(self._dates.read(named.get(self.names[self._layout.date])).timestamp(), 1)
        except InvalidInputError:
            if self._options.date_column or self._options.needs_dates:
                raise
            self.unread_dates += 1
            return None

    def exported(self, row: Row, fields: dict[str, Any]) -> Exported | None:
        """Return the history that our own export gives the row, or None if it gives none."""
        own_fields = (
            own_export.FIELDS if self._layout.known is OURS else own_export.DISTINCTIVE_FIELDS
        )
        if "text" not in fields or own_fields.isdisjoint(fields):
            return None
        if self._layout.date is not None:  # It dates the search, even under a name of ours.
            fields = {k: v for k, v in fields.items() if k != self.names[self._layout.date]}
        try:
            found = Exported.model_validate(fields)
        except ValidationError as error:
            raise InvalidInputError(describe(error, Exported.model_fields, "key")) from None
        key, clean = self._matching.key, self._matching.clean
        if found.learned > row.times:
            raise InvalidInputError('"learned" is more than the count')
        for heat in filter(None, [found.heat, *(each.heat for each in found.tag_counts.values())]):
            if not all(0 <= part <= MAX_COUNT for part in heat):
                raise InvalidInputError('"heat" is out of range')
        found.tag_counts = {clean_tag(tag): each for tag, each in found.tag_counts.items()}
        if any(key(clean(other)) != key(row.text) for other in found.spellings or ()):
            found.spellings = None  # They are sentences of their own in this collection.
        elif found.spellings:
            found.spellings = {clean(other): n for other, n in found.spellings.items()}
        return found


def _is_blank_cell(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and is_blank(cell))


def _read_tags(cell: object) -> list[str]:
    """Return the tags in a cell, which holds a JSON list or a comma-separated one."""
    listed = split_list(cell)
    return list(map(values.read_text, listed if isinstance(listed, list) else [listed]))


def read_data(name: str, cell: object) -> dict[str, Any]:
    """Return a cell as data. A column named "data" holds a whole object; any other, one key."""
    if (key := _data_key(name)) == "data":
        with suppress(ValueError, RecursionError):
            cell = json.loads(cell) if isinstance(cell, str) else cell
        return cell if isinstance(cell, dict) else {}
    plain = isinstance(cell, str | int | float | list | dict)
    return {key: cell if plain else str(cell)}


@lru_cache(256)
def _data_key(column: str) -> str:
    """Return the key for a column's values. A usual one is spelled as the search box expects it."""
    usual = normalize(column)
    return usual if usual in {*EXTRA_NAMES["data"], "id"} else column.strip()
