"""Google Merchant Center's product feed, in RSS, Atom or TSV. Each row is one variant."""

import re
from collections.abc import Collection, Iterable

from rapidfuzz.distance import Prefix

from autocomplete.features.files.feeds.products import Ids, Product, Variant, levels
from autocomplete.features.files.feeds.records import Record

_BEFORE_THE_OPTIONS = re.compile(r"(.+?)(?:\s+[-–—/|(]\s*|,\s+)[^-–—/|(,]*")


def is_header(names: Collection[str]) -> bool:
    is_googles = any(name in names for name in ("imagelink", "availability", "itemgroupid"))
    return is_googles and "id" in names and "title" in names


def products(records: Iterable[Record]) -> list[Product]:
    """Return one product for each `item_group_id`, and for each row without one."""
    found: dict[str, Product] = {}
    titles: dict[str, set[str]] = {}
    ids = Ids()
    for record in records:
        own_id = ids.take(record, "id")
        id_ = record.text("itemgroupid") or own_id
        product = found.get(id_) or found.setdefault(id_, _product(record, id_))
        product.variants.append(_variant(record, own_id))
        if (title := record.text("itemgrouptitle", "title")) != product.title:
            titles.setdefault(id_, {product.title}).add(title)
    for id_, differing in titles.items():
        found[id_].title = _without_options(differing) or found[id_].title
    return list(found.values())


def _product(record: Record, id_: str) -> Product:
    """Return the product as its first variant describes it."""
    category = record.text("producttype", "googleproductcategory")
    return Product(
        record.line,
        id_,
        record.text("itemgrouptitle", "title"),
        keywords=[record.text("brand")],
        categories=[] if category.isdecimal() else levels(category.splitlines()),
        link=record.text("link"),
        image=record.text("imagelink"),
    )


def _variant(record: Record, id_: str) -> Variant:
    codes = [id_, record.text("mpn"), *re.split(r"[\n,]", record.text("gtin"))]
    sale = "" if record.text("salepriceeffectivedate") else record.text("saleprice")
    is_sold_out = record.text("availability").lower().replace("_", " ") == "out of stock"
    return Variant(codes, sale or record.text("price"), not is_sold_out)


def _without_options(titles: set[str]) -> str:
    """Return "Wool hat" for "Wool hat - Red" and "Wool hat - Blue", and "" if they differ more."""
    titles = {re.sub(r" [–—] ", " - ", " ".join(title.split())) for title in titles}
    shared = min(titles)[: Prefix.similarity(min(titles), max(titles))]
    if shared in titles:
        return shared
    found = _BEFORE_THE_OPTIONS.fullmatch(shared)
    return found[1] if found else ""
