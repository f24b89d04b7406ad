"""WooCommerce's product export, with the English names of its columns.

A variation is a row of its own, anywhere in the file, that names its parent by SKU or as "id:12".
"""

import re
from collections.abc import Collection, Iterable
from urllib.parse import quote

from autocomplete.errors import InvalidInputError
from autocomplete.features.files.feeds import listing
from autocomplete.features.files.feeds.products import Faults, Product, Variant, levels
from autocomplete.features.files.feeds.records import Record
from autocomplete.features.files.values import shown

ID_COLUMNS = ("id",)
_OTHER_TABLES_COLUMNS = {"price", "url", "link", "permalink", "status"}
_UNESCAPED_COMMA = re.compile(r"(?<!\\),")
_ATTRIBUTE = re.compile(r"attribute(\d+)value")
_TYPE = re.compile(
    r"(?:simple|variable|variation|grouped|external)(?:, downloadable)?(?:, virtual)?"
)
_VISIBILITIES = {"visible", "catalog", "search", "hidden"}


def is_header(names: Collection[str]) -> bool:
    """Return True for WooCommerce's columns. A shop's own table may have a regular price too."""
    may_be = "regularprice" in names and _OTHER_TABLES_COLUMNS.isdisjoint(names)
    is_woocommerces = may_be or "visibilityincatalog" in names or "isfeatured" in names
    return is_woocommerces and "type" in names and "name" in names


def refuse_if_translated(header: dict[str, str], sample: list[Record]) -> None:
    """Raise InvalidInputError for an export whose columns are named in another language.

    Its values are not translated, and so they give it away.
    """
    values = {name: {str(r.cells.get(name) or "") for r in sample} - {""} for name in header}
    types = {each for own in values.values() if all(map(_TYPE.fullmatch, own)) for each in own}
    for name, own in values.items() if types else ():
        is_unread = own <= _VISIBILITIES and not listing.columns_among([name])
        if own and (is_unread or any(each.startswith("variation") for each in own & types)):
            raise InvalidInputError(
                "this looks like a WooCommerce export with other names for its columns, such as "
                f"{shown(header[name])}, so its drafts and variations cannot be left out. Set the "
                "language of your WordPress profile to English, and export it again"
            )


def products(records: Iterable[Record], faults: Faults) -> list[Product]:
    """Return one product for each row that is no variation."""
    found: list[Product] = []
    by_reference: dict[str, Product] = {}
    variations: list[tuple[int, str, Variant]] = []
    for record in records:
        with faults.reading(record, "id", "sku"):
            if "variation" in record.text("type").lower():
                if _is_published(record):
                    variations.append((record.line, record.text("parent"), _variant(record)))
            elif faults.is_new(record, "id", "sku"):
                found.append(product := _product(record))
                by_reference |= dict.fromkeys([f"id:{product.id}", record.text("sku")], product)
    with_variations = set()
    for line, reference, variant in variations:
        if not reference or (parent := by_reference.get(reference)) is None:
            faults.add_orphan(line, reference)
            continue
        if parent.id not in with_variations:  # The parent's own stock and price no longer count.
            with_variations.add(parent.id)
            own = parent.variants.pop()
            parent.keywords += [*own.options, *own.codes]  # A variation may stand for any option.
        parent.variants.append(variant)
    return found


def _is_published(record: Record) -> bool:
    """Return False for a product that is private (0), a draft (-1) or pending (2)."""
    return record.text("published") != "2" and listing.is_listed(record, ["published"])


def _listed(record: Record, column: str) -> list[str]:
    """Return the values in a cell. A comma within one of them is escaped with a backslash."""
    return [
        each.replace("\\,", ",").strip() for each in _UNESCAPED_COMMA.split(record.text(column))
    ]


def _product(record: Record) -> Product:
    """Return the row's product. The export has no link, but WordPress redirects from the id."""
    id_ = record.text("id", "sku")
    return Product(
        record.line,
        id_,
        record.text("name"),
        is_listed=listing.is_listed(record, ["visibilityincatalog"]) and _is_published(record),
        keywords=levels(_listed(record, "brands")),
        categories=levels(_listed(record, "categories")),
        link=f"/?post_type=product&p={quote(id_)}" if record.text("id") else "",
        image=_listed(record, "images")[0],
        variants=[_variant(record)],
    )


def _variant(record: Record) -> Variant:
    is_dated = record.text("datesalepricestarts", "datesalepriceends")
    price = record.text("regularprice") if is_dated else record.text("saleprice", "regularprice")
    codes = [record.text("sku"), record.text("gtinupceanorisbn")]
    attributes = filter(None, map(_ATTRIBUTE.fullmatch, record.cells))
    is_variable = "variable" in record.text("type").lower()
    options = [
        value
        for each in attributes
        if is_variable or record.text(f"attribute{each[1]}visible") != "0"
        for value in _listed(record, each[0])
    ]
    return Variant(codes, price, record.text("instock").lower() not in ("0", "false"), options)
