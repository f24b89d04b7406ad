"""Shopify's product export, under both the present and the earlier names of its columns.

The rows of one product share a handle. The first describes the product and its first variant, and
each further row adds a variant or only an image.
"""

import re
from collections.abc import Collection, Iterable
from urllib.parse import quote

from autocomplete.features.files.feeds.products import Ids, Product, Variant, levels
from autocomplete.features.files.feeds.records import Record

_HANDLE = "handle", "urlhandle"
_IMAGE = "imagesrc", "productimageurl"
_TRACKER = "variantinventorytracker", "inventorytracker"


def is_header(names: Collection[str]) -> bool:
    return "title" in names and any(name in names for name in _HANDLE)


def products(records: Iterable[Record]) -> list[Product]:
    """Return one product for each handle."""
    found: dict[str, Product] = {}
    ids = Ids()
    for record in records:
        product = found.get(record.text(*_HANDLE))
        if product is None or record.text("title") not in ("", product.title):
            handle = ids.take(record, *_HANDLE)
            product = found[handle] = _product(record, handle)
        product.image = product.image or record.text(*_IMAGE)
        variant = _variant(record)
        if any(variant.codes) or variant.price or record.text("option1value"):
            product.variants.append(variant)
    return list(found.values())


def _product(record: Record, handle: str) -> Product:
    is_active = record.text("status").lower() in ("", "active")
    is_published = record.text("published", "publishedononlinestore").lower() != "false"
    return Product(
        record.line,
        handle,
        record.text("title"),
        is_listed=is_active and is_published,
        keywords=[record.text("vendor")],
        categories=levels([record.text("productcategory"), record.text("type")]),
        link=f"/products/{quote(handle)}",
    )


def _variant(record: Record) -> Variant:
    """Return the row's variant. An apostrophe before a code only keeps it from being a number."""
    barcodes = record.text("variantbarcodes", "variantbarcode", "barcodes", "barcode").split(";")
    codes = [record.text("variantsku", "sku"), *(each.rpartition(":")[2] for each in barcodes)]
    codes = [code.strip().removeprefix("'") for code in codes]
    return Variant(codes, record.text("variantprice", "price"), _is_in_stock(record))


def _is_in_stock(record: Record) -> bool:
    """Return False only for a variant whose stock is tracked and gone, and which then stops."""
    is_untracked = any(name in record.cells for name in _TRACKER) and not record.text(*_TRACKER)
    policy = record.text("variantinventorypolicy", "continuesellingwhenoutofstock")
    quantity = record.text("variantinventoryqty", "inventoryquantity")
    is_gone = re.fullmatch(r"0(?:[.,]0+)?|-.*", quantity)
    return is_untracked or policy.lower() == "continue" or not is_gone
