"""The product export of Magento 2 and Adobe Commerce.

A configurable product lists the SKUs of its variants, which are rows of their own anywhere in the
file. A row with a `store_view_code` only translates another, and is passed over.
"""

import re
from collections.abc import Collection, Iterable
from urllib.parse import quote

from autocomplete.features.files.feeds import listing
from autocomplete.features.files.feeds.products import Faults, Product, Variant, levels
from autocomplete.features.files.feeds.records import Record

ID_COLUMNS = ("sku",)
_OWN_COLUMNS = "attributesetcode productonline storeviewcode configurablevariations".split()
_OTHER_TABLES_COLUMNS = {"id", "url", "link", "image", "imageurl", "category"}
_SEARCHED_ATTRIBUTES = "manufacturer", "brand", "color", "size", "material"
# Magento escapes no comma in a name or a value, so only what follows tells that one separates.
_BETWEEN_ATTRIBUTES, _BETWEEN_PATHS = re.compile(r",(?=\w+=)"), re.compile(r",(?! )")
_BETWEEN_VARIANTS, _BETWEEN_LEVELS = re.compile(r"\|(?=sku=)"), re.compile(r"(?<!\\)/")
_BOTH = re.compile(r"(.+?) ?[,，、،] ?(.+)")
_IS_SEARCHABLE = {"": True, "3": True, "4": True, "search": True, "1": False, "2": False}
_IS_SEARCHABLE |= {"catalog": False, "not visible individually": False}


def is_header(names: Collection[str]) -> bool:
    may_be = "urlkey" in names and _OTHER_TABLES_COLUMNS.isdisjoint(names)
    is_magentos = may_be or any(name in names for name in _OWN_COLUMNS)
    return is_magentos and "sku" in names and "name" in names


def products(records: Iterable[Record], faults: Faults) -> list[Product]:
    """Return one product for each SKU that is not a variant of another."""
    found: dict[str, Product] = {}
    children: dict[str, list[dict[str, str]]] = {}
    visibilities: dict[str, str] = {}
    for record in records:
        with faults.reading(record, "sku"):
            if not record.text("storeviewcode") and faults.is_new(record, "sku"):
                sku = record.text("sku")
                found[sku] = _product(record, sku)
                visibilities[sku] = record.text("visibility").casefold()
                if listed := record.text("configurablevariations"):
                    children[sku] = list(map(_attributes, _BETWEEN_VARIANTS.split(listed)))
    taken = {each.get("sku", "") for variations in children.values() for each in variations}
    for sku, variations in children.items():
        _take_variants(found[sku], variations, found)
    known = _meanings(set(visibilities.values()), {visibilities.get(sku, "") for sku in taken})
    kept = []
    for product in (each for sku, each in found.items() if sku not in taken):
        if (label := visibilities[product.id]) in known or not product.is_listed:
            product.is_listed = product.is_listed and known[label]
            kept.append(product)
        else:
            faults.on_bad_row(listing.unreadable(product.line, "visibility", label), product.id)
    return kept


def _meanings(labels: set[str], of_variants: set[str]) -> dict[str, bool]:
    """Return whether each visibility lets a product be searched, as far as that can be told.

    The labels are in the admin's language. The one with a comma is "Catalog, Search", and so it
    also translates the two others. The one that variants have is "Not Visible Individually".
    """
    known = dict.fromkeys(of_variants, False)
    for both in filter(None, map(_BOTH.fullmatch, labels)):
        known |= {both[0]: True, both[1]: False, both[2]: True}
    if len(rest := labels - known.keys() - _IS_SEARCHABLE.keys()) == 1 and any(known.values()):
        known |= {label: False for label in rest if " " in label}
    return known | _IS_SEARCHABLE


def _take_variants(
    product: Product, variations: list[dict[str, str]], found: dict[str, Product]
) -> None:
    """Give a configurable product its enabled variants, in place of its own stock and price."""
    variants = []
    for attributes in variations:
        sku = attributes.pop("sku", "")
        if (child := found.get(sku)) is None:
            product.keywords += [*attributes.values(), sku]
        elif child.is_listed:
            variants.append(child.variants[0]._replace(options=list(attributes.values())))
    if variants:
        product.keywords.append(product.id)
        product.variants = variants


def _attributes(text: str) -> dict[str, str]:
    """Return the values in `color=Red,size="1,5 l"` by their names."""
    pairs = (each.partition("=") for each in _BETWEEN_ATTRIBUTES.split(text))
    return {name: value.strip('"') for name, _, value in pairs}


def _categories(cell: str) -> list[str]:
    """Return all levels but the shop's root, with which every path starts."""
    names = (n for path in _BETWEEN_PATHS.split(cell) for n in _BETWEEN_LEVELS.split(path)[1:])
    return levels(name.replace("\\/", "/") for name in names)


def _product(record: Record, sku: str) -> Product:
    """Return the row's product, which counts as listed if it is enabled."""
    attributes = _attributes(record.text("additionalattributes"))
    searched = (attributes.get(name, "") for name in _SEARCHED_ATTRIBUTES)
    page, image = record.text("urlkey"), record.text("thumbnailimage", "smallimage", "baseimage")
    is_dated = record.text("specialpricefromdate", "specialpricetodate")
    price = record.text("price") if is_dated else record.text("specialprice", "price")
    is_disabled = record.text("productonline") == "2"
    return Product(
        record.line,
        sku,
        record.text("name"),
        is_listed=not is_disabled and listing.is_listed(record, ["productonline"]),
        keywords=[each.strip('"') for values in searched for each in values.split("|")],
        categories=_categories(record.text("categories")),
        link=f"/{quote(page)}.html" if page else "",
        image=_image_address(image),
        variants=[Variant([sku], _in_cents(price), record.text("isinstock") != "0")],
    )


def _image_address(image: str) -> str:
    if image in ("", "no_selection") or "://" in image:
        return image.removeprefix("no_selection")
    return f"/media/catalog/product/{image.lstrip('/')}"


def _in_cents(price: str) -> str:
    """Return "34.00" for the export's "34.000000", which a spreadsheet may give a comma."""
    return re.sub(r"([.,]\d\d)00+$", r"\1", price)
