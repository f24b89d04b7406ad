"""The product export of Magento 2 and Adobe Commerce.

A configurable product lists the SKUs of its variants, which are rows of their own anywhere in the
file. A row with a `store_view_code` only translates another, and is passed over.
"""

import re
from collections.abc import Collection, Iterable
from urllib.parse import quote

from autocomplete.features.files.feeds.products import Ids, Product, Variant, levels
from autocomplete.features.files.feeds.records import Record

_OWN_COLUMNS = "attributesetcode productonline storeviewcode urlkey configurablevariations".split()
_VARIANT = re.compile(r"(?:^|[|,])sku=([^|,]+)")
_BRAND = re.compile(r'(?:^|,)(?:manufacturer|brand)="?([^,"]+)')
_SEARCHABLE = ("", "search", "catalog, search", "3", "4")


def is_header(names: Collection[str]) -> bool:
    return "sku" in names and "name" in names and any(name in names for name in _OWN_COLUMNS)


def products(records: Iterable[Record]) -> list[Product]:
    """Return one product for each SKU that is not a variant of another."""
    found: dict[str, Product] = {}
    children: dict[str, list[str]] = {}
    enabled: dict[str, Variant] = {}
    ids = Ids()
    for record in (each for each in records if not each.text("storeviewcode")):
        sku = ids.take(record, "sku")
        found[sku] = _product(record, sku)
        if _is_enabled(record):
            enabled[sku] = found[sku].variants[0]
        if skus := _VARIANT.findall(record.text("configurablevariations")):
            children[sku] = skus
    for sku, skus in children.items():
        if variants := [enabled[each] for each in skus if each in enabled]:
            found[sku].keywords.append(sku)
            found[sku].variants = variants
        found[sku].keywords += [each for each in skus if each not in found]
    taken = {each for skus in children.values() for each in skus}
    return [product for sku, product in found.items() if sku not in taken]


def _is_enabled(record: Record) -> bool:
    return record.text("productonline") in ("", "1")


def _product(record: Record, sku: str) -> Product:
    """Return the row's product. Every category starts with the shop's root, which is left out."""
    paths = [path.partition("/")[2] for path in record.text("categories").split(",")]
    page, image = record.text("urlkey"), record.text("thumbnailimage", "smallimage", "baseimage")
    is_dated = record.text("specialpricefromdate", "specialpricetodate")
    price = record.text("price") if is_dated else record.text("specialprice", "price")
    return Product(
        record.line,
        sku,
        record.text("name"),
        is_listed=_is_enabled(record) and record.text("visibility").lower() in _SEARCHABLE,
        keywords=_BRAND.findall(record.text("additionalattributes")),
        categories=levels(paths, "/"),
        link=f"/{quote(page)}.html" if page else "",
        image=_image_address(image),
        variants=[Variant([sku], _in_cents(price), record.text("isinstock") != "0")],
    )


def _image_address(image: str) -> str:
    if image in ("", "no_selection") or "://" in image:
        return image.removeprefix("no_selection")
    return f"/media/catalog/product/{image.lstrip('/')}"


def _in_cents(price: str) -> str:
    """Return "34.00" for the export's "34.000000"."""
    return re.sub(r"(\.\d\d)0+$", r"\1", price)
