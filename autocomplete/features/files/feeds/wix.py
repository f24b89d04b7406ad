"""The product export of Wix Stores, under both the present and the earlier names of its columns.

A product's row is followed by one for each variant, and in the present form by one for each image.
"""

from collections.abc import Collection, Iterable

from autocomplete.features.files.feeds import listing
from autocomplete.features.files.feeds.products import Faults, Product, Variant, levels
from autocomplete.features.files.feeds.records import Record

ID_COLUMNS = "handleid", "handle"
_IMAGES = "productimageurl", "media"
_OPTIONS = [f"productoption{what}{n}" for what in ("description", "choices") for n in range(1, 7)]


def is_header(names: Collection[str]) -> bool:
    return "fieldtype" in names and "name" in names and any(name in names for name in ID_COLUMNS)


def products(records: Iterable[Record], faults: Faults) -> list[Product]:
    """Return one product for each handle."""
    found: dict[str, Product] = {}
    own_variants: dict[str, Variant] = {}
    for record in records:
        with faults.reading(record, *ID_COLUMNS):
            kind, handle = record.text("fieldtype").lower(), record.text(*ID_COLUMNS)
            if kind == "product":
                if faults.is_new(record, *ID_COLUMNS):
                    found[handle] = _product(record, handle)
                    own_variants[handle] = _variant(record)
            elif (product := found.get(handle)) is None:
                faults.add_orphan(record.line, handle)
            elif kind == "media":
                product.image = product.image or _image(record)
            elif listing.is_listed(record, ["visible"]):
                product.variants.append(_variant(record))
    for handle, product in found.items():
        own = own_variants[handle]
        product.keywords += own.codes if product.variants else []
        priced = [each._replace(price=each.price or own.price) for each in product.variants]
        product.variants = priced or [own]
    return list(found.values())


def _product(record: Record, handle: str) -> Product:
    """Return the row's product. The export has no link."""
    return Product(
        record.line,
        handle,
        record.text("name"),
        is_listed=listing.is_listed(record, ["visible"]),
        keywords=[record.text("brand")],
        categories=levels(record.text("collection", "categoryslugs").split(";")),
        image=_image(record),
    )


def _image(record: Record) -> str:
    """Return the address of the first image, of which the export usually has only the name."""
    image = record.text(*_IMAGES).partition(";")[0]
    return image if "://" in image or not image else f"https://static.wixstatic.com/media/{image}"


def _variant(record: Record) -> Variant:
    """Return the row's variant. The name of a colour follows its code, as in `#fff:White`."""
    choices = (each for name in _OPTIONS for each in record.text(name).split(";"))
    options = [c.rpartition(":")[2] if c.lower().startswith(("#", "rgb")) else c for c in choices]
    stock = record.text("inventory").lower().replace("_", "")
    is_gone = stock in ("outofstock", "0") or stock.startswith("-")
    codes = [record.text("sku"), record.text("barcode")]
    return Variant(codes, record.text("price"), not is_gone, options)
