"""Recognising a shop's own export of its products. To support another, add it to `SHOPS`."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from types import ModuleType
from typing import NamedTuple

from autocomplete.errors import InvalidInputError
from autocomplete.features.files.column_roles import choose_columns
from autocomplete.features.files.columns import SAMPLE, Cells, Table, normalize
from autocomplete.features.files.feeds import (
    magento,
    merchant,
    shopify,
    wix,
    woocommerce,
    xml_feeds,
)
from autocomplete.features.files.feeds.products import Faults, Product, unescaped
from autocomplete.features.files.feeds.records import BadLineError, Record, Records, open_records
from autocomplete.features.files.input_file import InputFile
from autocomplete.features.files.known_layouts import TEXT_NAMES
from autocomplete.features.files.options import ReadOptions

NOT_LISTED = "a draft, or archived or hidden"


class Shop(NamedTuple):
    """How to recognise one shop system's export, and how to join its rows into products."""

    export: str
    is_header: Callable[[Collection[str]], bool]
    products: Callable[[Iterable[Record], Faults], list[Product]]
    id_columns: tuple[str, ...]
    title_column: str


def _shop(export: str, reader: ModuleType, title_column: str) -> Shop:
    return Shop(export, reader.is_header, reader.products, reader.ID_COLUMNS, title_column)


_MERCHANT = _shop("a Google Merchant feed", merchant, "title")
SHOPS = [
    _shop("a Shopify export", shopify, "title"),
    _shop("a WooCommerce export", woocommerce, "name"),
    _shop("a Magento export", magento, "name"),
    _shop("a Wix export", wix, "name"),
    _MERCHANT,
]


def shop_of(records: Records) -> Shop | None:
    """Return the shop system that wrote the file, or None if its columns are of no known one.

    Raises InvalidInputError for an export that is recognised, but cannot be read.
    """
    if records.description == "XML":
        return _MERCHANT
    if records.description in ("JSON", "a query"):
        return None
    if shop := next((each for each in SHOPS if each.is_header(records.header)), None):
        return shop
    sample: list[Record] = []
    with suppress(BadLineError):  # Whoever reads the file will report that.
        sample.extend(islice(records.read(), SAMPLE))
    woocommerce.refuse_if_translated(records.header, sample)
    return None


def table_of_titles(file: InputFile, options: ReadOptions) -> Table | None:
    """Open a shop's export for a collection of searches, or return None for any other file.

    The table has the main row of each listed product. Unless the options say otherwise, its title
    is the text and counts once.
    """
    records = None
    if xml_feeds.is_xml(file):
        records = open_records(file, options)
    elif options.format in (None, "csv", "tsv", "xlsx"):
        with suppress(InvalidInputError):  # The file's own reader says what is wrong with it.
            records = open_records(file, options)
    if records is None or (shop := shop_of(records)) is None:
        return None
    if "structuredtitle" in records.header:
        records.header.setdefault("title", "title")
    if shop.title_column not in records.header:
        raise InvalidInputError("this feed has no products with a title. Export it again")
    if records.description != "XML" and _has_other_texts(records, shop, options):
        return None
    bad: dict[int, BadLineError] = {}
    faults = Faults(lambda error, _: bad.update({error.line: error}), Counter())
    products = {product.line: product for product in shop.products(records.read(), faults)}

    def rows() -> Iterator[tuple[int, Cells | InvalidInputError | str]]:
        for line, cells in records.read():
            if line in bad:
                yield line, InvalidInputError(bad[line].problem)
            elif (product := products.get(line)) is None:
                yield line, "a variant"
            elif product.is_listed:
                cells[shop.title_column] = unescaped(product.title)
                yield line, [cells.get(name) for name in records.header]
            else:
                yield line, NOT_LISTED

    chosen = replace(
        options,
        text_column=options.text_column or records.header[shop.title_column],
        count_column=options.count_column or records.header.get("count", "none"),
        date_column=options.date_column or "none",
    )
    sample = [cells for _, cells in islice(rows(), SAMPLE) if isinstance(cells, list)]
    layout = choose_columns(list(records.header.values()), sample, chosen)
    return Table(shop.export, layout, rows(), is_by_line=False)


def _has_other_texts(records: Records, shop: Shop, options: ReadOptions) -> bool:
    """Return True if the searches are in another column, as in a report of searches by product."""
    if options.text_column is None:
        return not records.header.keys().isdisjoint(TEXT_NAMES)
    number = list(records.header).index(shop.title_column) + 1
    return normalize(options.text_column) not in (shop.title_column, str(number))
