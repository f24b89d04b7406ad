"""Google Merchant Center's product feed, in RSS, Atom or TSV. Each row is one variant."""

import re
from collections.abc import Collection, Iterable

from rapidfuzz.distance import Prefix

from autocomplete.features.files.feeds import listing
from autocomplete.features.files.feeds.products import Faults, Product, Variant, levels
from autocomplete.features.files.feeds.records import Record

ID_COLUMNS = ("itemgroupid",)
_OWN_COLUMNS = {"imagelink", "itemgroupid", "googleproductcategory", "structuredtitle"}
_OTHER_TABLES_COLUMNS = {"url", "permalink", "image", "imageurl", "category", "categories", "sku"}
_OPTIONS = "color", "colour", "size", "material", "pattern", "flavor", "scent"
_BEFORE_THE_OPTIONS = re.compile(r"(.+?)(?:\s+[-–—/|(]\s*|,\s+)[^-–—/|(,]*")
_STRUCTURED = re.compile(r'(?:(?:default|trained_algorithmic_media)?:)?(?:"(.*)"|(.*))', re.DOTALL)


def is_header(names: Collection[str]) -> bool:
    """Return True for Google's columns. Any shop's own table may have an `availability` too."""
    may_be = "availability" in names and _OTHER_TABLES_COLUMNS.isdisjoint(names)
    has_titles = "title" in names or "structuredtitle" in names
    return (may_be or not _OWN_COLUMNS.isdisjoint(names)) and "id" in names and has_titles


def products(records: Iterable[Record], faults: Faults) -> list[Product]:
    """Return one product for each `item_group_id`, and for each row without one."""
    found: dict[str, Product] = {}
    titles: dict[str, set[str]] = {}
    for record in records:
        with faults.reading(record, *ID_COLUMNS, "id"):
            if not faults.is_new(record, "id"):
                continue
            id_, own = record.text(*ID_COLUMNS, "id"), _product(record)
            if id_ not in found or (own.is_listed and not found[id_].is_listed):
                found[id_] = own
            if own.is_listed:
                found[id_].variants.append(_variant(record))
                if own.title != found[id_].title:
                    titles.setdefault(id_, {found[id_].title}).add(own.title)
    for id_, differing in titles.items():
        product = found[id_]
        product.title = _without_options(differing) or product.title
        shared = set(product.title.split())
        product.keywords += [
            " ".join(word for word in title.split() if word not in shared).strip("-–—/|(), ")
            for title in sorted(differing)
        ]
    return list(found.values())


def _product(record: Record) -> Product:
    """Return the product as this variant describes it. Google's own categories may hold commas."""
    paths = list(filter(None, record.values("producttype")))
    if not paths and not (category := record.text("googleproductcategory")).isdecimal():
        paths = [category]
    return Product(
        record.line,
        record.text(*ID_COLUMNS, "id"),
        record.text("itemgrouptitle", "title") or _content(record.text("structuredtitle")),
        is_listed=listing.is_listed(record, ["status", "visibility"]),
        keywords=[record.text("brand")],
        categories=levels(paths),
        link=record.text("link"),
        image=record.text("imagelink"),
    )


def _content(structured: str) -> str:
    """Return `Oak desk` for `default:"Oak desk"`, in which a quote would be doubled."""
    found = _STRUCTURED.fullmatch(structured)
    assert found
    return found[2] if found[1] is None else found[1].replace('""', '"')


def _variant(record: Record) -> Variant:
    codes = [record.text("id"), record.text("mpn"), *record.values("gtin")]
    options = [each.rpartition(":")[2].strip('"') for each in record.values("variantoption")]
    sale = "" if record.text("salepriceeffectivedate") else record.text("saleprice")
    availability = record.text("availability").lower().replace("_", " ")
    return Variant(
        codes,
        sale or record.text("price"),
        availability not in ("out of stock", "sold out", "discontinued"),
        [*map(record.text, _OPTIONS), *options],
    )


def _without_options(titles: set[str]) -> str:
    """Return "Wool hat" for "Wool hat - Red" and "Wool hat - Blue", and "" if they differ more."""
    titles = {re.sub(r" [–—] ", " - ", " ".join(title.split())) for title in titles}
    shared = min(titles)[: Prefix.similarity(min(titles), max(titles))]
    if shared in titles:
        return shared
    found = _BEFORE_THE_OPTIONS.fullmatch(shared)
    return found[1] if found else ""
