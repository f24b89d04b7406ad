"""Shopify's product export, under both the present and the earlier names of its columns.

The rows of one product share a handle. The first describes the product and its first variant, and
each further row adds a variant or only an image.
"""

import re
from collections.abc import Collection, Iterable
from urllib.parse import quote

from autocomplete.features.files.feeds import listing
from autocomplete.features.files.feeds.products import Faults, Product, Variant, levels
from autocomplete.features.files.feeds.records import Record

ID_COLUMNS = "handle", "urlhandle"
_OWN_COLUMNS = {"urlhandle", "variantsku", "variantprice", "option1value", "imagesrc"}
_LISTING = "status", "published", "publishedononlinestore"
_OPTIONS = "option1value", "option2value", "option3value"
_IMAGE = "imagesrc", "productimageurl"
_TRACKER = "variantinventorytracker", "inventorytracker"


def is_header(names: Collection[str]) -> bool:
    has_handles = any(name in names for name in ID_COLUMNS)
    return "title" in names and has_handles and not _OWN_COLUMNS.isdisjoint(names)


def products(records: Iterable[Record], faults: Faults) -> list[Product]:
    """Return one product for each handle."""
    found: dict[str, Product] = {}
    refused = set()
    for record in records:
        with faults.reading(record, *ID_COLUMNS):
            handle, title = record.text(*ID_COLUMNS), record.text("title")
            if handle in refused and not title:
                continue
            if handle not in found or title not in ("", found[handle].title):
                refused.add(handle)  # If this row is bad, the rows of its variants go with it.
                if not faults.is_new(record, *ID_COLUMNS):
                    continue
                found[handle] = _product(record, handle)
                refused.remove(handle)
            product, variant = found[handle], _variant(record)
            product.image = product.image or record.text(*_IMAGE)
            if any(variant.codes) or variant.price or record.text(*_OPTIONS):
                product.variants.append(variant)
    return list(found.values())


def _product(record: Record, handle: str) -> Product:
    return Product(
        record.line,
        handle,
        record.text("title"),
        is_listed=listing.is_listed(record, _LISTING),
        keywords=[record.text("vendor")],
        categories=levels([record.text("productcategory"), record.text("type")]),
        link=f"/products/{quote(handle)}",
    )


def _variant(record: Record) -> Variant:
    """Return the row's variant. An apostrophe before a code only keeps it from being a number."""
    barcodes = record.text("variantbarcodes", "variantbarcode", "barcodes", "barcode").split(";")
    codes = [record.text("variantsku", "sku"), *(each.rpartition(":")[2] for each in barcodes)]
    codes = [code.strip().removeprefix("'") for code in codes]
    options = [each for each in map(record.text, _OPTIONS) if each != "Default Title"]
    return Variant(codes, record.text("variantprice", "price"), _is_in_stock(record), options)


def _is_in_stock(record: Record) -> bool:
    """Return False only for a variant whose stock is tracked and gone, and which then stops."""
    is_untracked = any(name in record.cells for name in _TRACKER) and not record.text(*_TRACKER)
    policy = record.text("variantinventorypolicy", "continuesellingwhenoutofstock")
    quantity = record.text("variantinventoryqty", "inventoryquantity")
    is_gone = re.fullmatch(r"0(?:[.,]0+)?|-.*", quantity)
    return is_untracked or policy.lower() in ("continue", "true") or not is_gone
