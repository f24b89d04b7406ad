"""Recognising a shop's own export of its products. To support another, add it to `SHOPS`."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from autocomplete.errors import InvalidInputError
from autocomplete.features.files.column_roles import choose_columns
from autocomplete.features.files.columns import SAMPLE, Cells, Table, normalize
from autocomplete.features.files.feeds import magento, merchant, shopify, woocommerce, xml_feeds
from autocomplete.features.files.feeds.products import Product, unescaped
from autocomplete.features.files.feeds.records import Record, Records, open_records
from autocomplete.features.files.input_file import InputFile
from autocomplete.features.files.known_layouts import TEXT_NAMES
from autocomplete.features.files.options import ReadOptions

NOT_LISTED = "a draft, or archived or hidden"


class Shop(NamedTuple):
    """How to recognise one shop system's export, and how to join its rows into products."""

    export: str
    is_header: Callable[[Collection[str]], bool]
    products: Callable[[Iterable[Record]], list[Product]]
    title_column: str


_MERCHANT = Shop("a Google Merchant feed", merchant.is_header, merchant.products, "title")
SHOPS = [
    Shop("a Shopify export", shopify.is_header, shopify.products, "title"),
    Shop("a WooCommerce export", woocommerce.is_header, woocommerce.products, "name"),
    Shop("a Magento export", magento.is_header, magento.products, "name"),
    _MERCHANT,
]


def shop_of(records: Records) -> Shop | None:
    """Return the shop system that wrote the file, or None if its columns are of no known one."""
    if records.description == "XML":
        return _MERCHANT
    is_table = records.description != "JSON"
    return next((shop for shop in SHOPS if is_table and shop.is_header(records.header)), None)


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
    if shop.title_column not in records.header:
        raise InvalidInputError("this feed has no products with a title. Export it again")
    if records.description != "XML" and _has_other_texts(records, shop, options):
        return None
    products = {product.line: product for product in shop.products(records.read())}

    def rows() -> Iterator[tuple[int, Cells | str]]:
        for line, cells in records.read():
            if (product := products.get(line)) is None:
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
    sample = [cells for _, cells in islice(rows(), SAMPLE) if not isinstance(cells, str)]
    layout = choose_columns(list(records.header.values()), sample, chosen)
    return Table(shop.export, layout, rows(), is_by_line=False)


def _has_other_texts(records: Records, shop: Shop, options: ReadOptions) -> bool:
    """Return True if the searches are in another column, as in a report of searches by product."""
    if options.text_column is None:
        return not records.header.keys().isdisjoint(TEXT_NAMES)
    number = list(records.header).index(shop.title_column) + 1
    return normalize(options.text_column) not in (shop.title_column, str(number))
