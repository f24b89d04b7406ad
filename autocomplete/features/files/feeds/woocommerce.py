"""WooCommerce's product export, with the English names of its columns.

A variation is a row of its own, anywhere in the file, that names its parent by SKU or as "id:12".
"""

import re
from collections.abc import Collection, Iterable
from urllib.parse import quote

from autocomplete.features.files.feeds.products import Ids, Product, Variant, levels
from autocomplete.features.files.feeds.records import BadLineError, Record

_UNESCAPED_COMMA = re.compile(r"(?<!\\),")


def is_header(names: Collection[str]) -> bool:
    is_woocommerces = "visibilityincatalog" in names or "regularprice" in names
    return is_woocommerces and "type" in names and "name" in names


def products(records: Iterable[Record]) -> list[Product]:
    """Return one product for each row that is no variation."""
    found: list[Product] = []
    by_reference: dict[str, Product] = {}
    variations: list[tuple[int, str, Variant]] = []
    ids = Ids()
    for record in records:
        types = record.text("type").lower().replace(",", " ").split()
        if "variation" not in types:
            found.append(product := _product(record, ids.take(record, "id", "sku")))
            product.variants = [_variant(record)]
            by_reference |= dict.fromkeys([f"id:{product.id}", record.text("sku")], product)
        elif _is_published(record):
            variations.append((record.line, record.text("parent"), _variant(record)))
    with_variations = set()
    for line, reference, variant in variations:
        if not reference or (parent := by_reference.get(reference)) is None:
            raise BadLineError(line, "this variation's parent is missing. Export all product types")
        if parent.id not in with_variations:  # The parent's own stock and price no longer count.
            with_variations.add(parent.id)
            parent.keywords += parent.variants.pop().codes
        parent.variants.append(variant)
    return found


def _is_published(record: Record) -> bool:
    """Return False for a product that is private (0), a draft (-1) or pending (2)."""
    return record.text("published").lower() in ("", "1", "true")


def _listed(record: Record, column: str) -> list[str]:
    """Return the values in a cell. A comma within one of them is escaped with a backslash."""
    return [
        each.replace("\\,", ",").strip() for each in _UNESCAPED_COMMA.split(record.text(column))
    ]


def _product(record: Record, id_: str) -> Product:
    """Return the row's product. The export has no link, but WordPress redirects from the id."""
    is_searchable = record.text("visibilityincatalog").lower() in ("", "visible", "search")
    return Product(
        record.line,
        id_,
        record.text("name"),
        is_listed=is_searchable and _is_published(record),
        keywords=_listed(record, "brands"),
        categories=levels(_listed(record, "categories")),
        link=f"/?post_type=product&p={quote(id_)}" if record.text("id") else "",
        image=_listed(record, "images")[0],
    )


def _variant(record: Record) -> Variant:
    is_dated = record.text("datesalepricestarts", "datesalepriceends")
    price = record.text("regularprice") if is_dated else record.text("saleprice", "regularprice")
    codes = [record.text("sku"), record.text("gtinupceanorisbn")]
    return Variant(codes, price, record.text("instock").lower() not in ("0", "false"))
