"""Turning the records of a file or a query into checked items."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urljoin

from pydantic import ValidationError

from autocomplete.core.text import MAX_COUNT, Matching
from autocomplete.core.validation import MAX_TAGS_AT_ONCE, describe
from autocomplete.errors import InvalidInputError
from autocomplete.features.catalogue.item_columns import ItemColumns
from autocomplete.features.catalogue.items import (
    MAX_KEYWORD_LENGTH,
    MAX_KEYWORDS,
    Item,
    NumberedItem,
    clean_id,
    clean_item,
)
from autocomplete.features.files.columns import normalize
from autocomplete.features.files.feeds.products import REPEATED, Faults, Product, unescaped
from autocomplete.features.files.feeds.records import BadLineError, Record, Records
from autocomplete.features.files.feeds.shops import NOT_LISTED, Shop, shop_of
from autocomplete.features.files.options import ReadOptions
from autocomplete.features.files.rows import Exported
from autocomplete.features.files.values import shown
from autocomplete.results import Committed

_PREVIEW_ROWS = 5
_PROBLEMS_LISTED = 10
_SKIPPING = "To leave such rows out, pass --skip-bad-rows"
_EXPORTED_FIELDS = {normalize(name): name for name in Exported.model_fields}


class ItemReader:
    """Gives the items of one file or query. Iterating raises InvalidInputError if it is refused.

    Iterate once. `notes`, `sample`, `skipped` and `skipped_ids` are complete afterwards.
    """

    def __init__(
        self,
        name: str,
        open_records: Callable[[], Records],
        matching: Matching,
        options: ReadOptions,
        tags: tuple[str, ...] = (),
    ) -> None:
        """Prepare to read. `name` is what errors call the file, and `tags` are for every item."""
        self.name = name
        self.notes: list[str] = []
        self.sample: list[Committed] = []
        self.skipped: Counter[str] = Counter()
        self.skipped_ids: set[str] = set()
        self._open, self._matching, self._options, self._tags = (
            open_records,
            matching,
            options,
            tags,
        )

    def __iter__(self) -> Iterator[NumberedItem]:
        with self._naming_the_file():
            records = self._open()
            shop, id_column = shop_of(records), self._options.id_column
            if shop and id_column and normalize(id_column) not in shop.id_columns:
                shop = None
            for line, item in self._of_shop(records, shop) if shop else self._of_rows(records):
                if len(self.sample) < _PREVIEW_ROWS:
                    self.sample.append(Committed(item.text, item.times))
                yield line, item

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        """Put the file's name in front of any InvalidInputError that the block raises."""
        try:
            yield
        except InvalidInputError as error:
            message = str(error).rstrip(".").removeprefix(f"{self.name}, ")
            joint = ", " if message.startswith("line ") else ": "
            raise InvalidInputError(f"{self.name}{joint}{message}.") from None

    def _of_rows(self, records: Records) -> Iterator[NumberedItem]:
        """Yield an item for each record."""
        columns = ItemColumns(records, self._options)
        columns.check()
        self.notes.append(f"Read as {records.description}: {columns.describe()}.")
        if self._options.hide_sold_out:
            self.notes.append(
                "--hide-sold-out applies only to a shop's export. To hide an item of this table, "
                'write "true" into a column called "hidden".'
            )
        for record in records.read():
            line, cells = record
            try:
                if not columns.is_listed(record):
                    self.skipped[NOT_LISTED] += 1
                    continue
                item = self._item(columns.fields(record))
                if records.description == "JSON" and ("learned" in cells or "pinned" in cells):
                    item = _with_history(item, cells)
            except InvalidInputError as error:
                self._skip_or_refuse(BadLineError(line, error), columns.id_in(cells))
            else:
                yield line, item

    def _of_shop(self, records: Records, shop: Shop) -> Iterator[NumberedItem]:
        """Yield an item for each listed product. The options may add columns of its main row."""
        columns = ItemColumns(records, self._options, by_name=False)
        asked: dict[int, dict[str, Any]] = {}

        def noting_asked_cells() -> Iterator[Record]:
            for record in records.read():
                if names := columns.names:
                    asked.setdefault(record.line, {name: record.cells.get(name) for name in names})
                yield record

        self.notes.append(f"Read as {shop.export}.")
        sold_out = shortened = 0
        faults = Faults(self._skip_or_refuse, self.skipped)
        for product in shop.products(noting_asked_cells(), faults):
            if not product.is_listed:
                self.skipped[NOT_LISTED] += 1
                continue
            try:
                main_row = Record(product.line, asked.get(product.line, {}))
                fields = self._fields_of(product, columns.fields(main_row))
                shortened += len(fields["keywords"]) > MAX_KEYWORDS
                item = self._item(fields | {"keywords": fields["keywords"][:MAX_KEYWORDS]})
            except InvalidInputError as error:
                self._skip_or_refuse(BadLineError(product.line, error), product.id)
            else:
                sold_out += product.is_sold_out
                yield product.line, item
        if sold_out:
            fate = "hidden" if self._options.hide_sold_out else "shown. See --hide-sold-out"
            self.notes.append(f"Products that are sold out: {sold_out:,}. Those are {fate}.")
        if shortened:
            self.notes.append(
                f"Products with over {MAX_KEYWORDS} keywords: {shortened:,}. Their further "
                "keywords are left out."
            )

    def _fields_of(self, product: Product, asked: dict[str, Any]) -> dict[str, Any]:
        """Return a product's fields, with those from the columns that the options ask for."""
        codes = [code for variant in product.variants for code in variant.codes]
        keywords = [
            *map(unescaped, product.keywords),
            *product.categories,
            *asked["keywords"],
            *(unescaped(option) for variant in product.variants for option in variant.options),
            *codes,
        ]
        usable = (each for each in map(str.strip, keywords) if 0 < len(each) <= MAX_KEYWORD_LENGTH)
        tags = product.categories if self._options.tag_columns is None else asked["tags"]
        data = {"url": product.link, "image": product.image, "price": product.price}
        data = {key: value for key, value in data.items() if value}
        return {
            "id": product.id,
            "text": unescaped(asked.get("text") or product.title),
            "count": asked.get("count"),
            "keywords": list(dict.fromkeys(usable)),
            "tags": tags[: MAX_TAGS_AT_ONCE - len(self._tags)],
            "data": data | ({"sold_out": True} if product.is_sold_out else {}) | asked["data"],
            "hidden": product.is_sold_out and self._options.hide_sold_out,
        }

    def _item(self, fields: dict[str, Any]) -> Item:
        """Return the checked item, with the tags and the base of links that the options give."""
        data, base = fields["data"], self._options.base_url
        for key in ("url", "image") if base else ():
            if isinstance(data.get(key), str):
                try:
                    data[key] = urljoin(base or "", data[key])
                except ValueError:
                    raise InvalidInputError(f"the {key} is no valid address") from None
        return clean_item(fields | {"data": data or None}, self._matching).with_tags(self._tags)

    def skip_repeat(self, first: NumberedItem, repeat: NumberedItem) -> None:
        """Leave out a later row with the same id, or raise InvalidInputError if that may not be."""
        (first_line, item), (line, other) = first, repeat
        if item == other:
            self.skipped[REPEATED] += 1
            return
        problem = f"the id {shown(item.id)} is on line {first_line} too. Give each item its own"
        with self._naming_the_file():
            self._skip_or_refuse(BadLineError(line, problem), "")

    def _skip_or_refuse(self, error: BadLineError, id_: str) -> None:
        if not self._options.skip_bad_rows:
            raise InvalidInputError(f"{str(error).rstrip('.')}. {_SKIPPING}")
        with suppress(InvalidInputError):  # No item can have an id that is invalid.
            self.skipped_ids.add(clean_id(id_))
        self.skipped["a bad row"] += 1
        if self.skipped["a bad row"] <= _PROBLEMS_LISTED:
            self.notes.append(f"{self.name}, {error}")


def _with_history(item: Item, cells: dict[str, Any]) -> Item:
    """Return the item with the picks and the pin that our own export gives it."""
    fields = {name: cells[key] for key, name in _EXPORTED_FIELDS.items() if key in cells}
    try:
        history = Exported.model_validate(fields)
    except ValidationError as error:
        raise InvalidInputError(describe(error, Exported.model_fields, "key")) from None
    if not all(0 <= number <= MAX_COUNT for number in (history.learned, *(history.heat or ()))):
        raise InvalidInputError('"learned" or "heat" is out of range')
    return item._replace(exported=history.model_dump_json(exclude_defaults=True))
