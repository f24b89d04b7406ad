"""A shop's product with its variants, as the readers of all shops' exports describe it."""

import html
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from autocomplete.core.validation import MAX_TAG_LENGTH
from autocomplete.features.files.feeds.records import BadLineError, Record
from autocomplete.features.files.values import shown

# Only an entity with its semicolon counts, or "Salt&notes" would become "Salt¬es".
_ENTITY = re.compile(r"&#?\w+;")
_AMOUNT = re.compile(r"\d[\d.,]*?(?:[.,](\d\d?|\d{4,}))?(?![\d.,])")


class Variant(NamedTuple):
    """One form in which a product is sold. A product without variants has one for itself."""

    codes: list[str]
    """Its SKU, its barcodes and the like."""
    price: str
    is_in_stock: bool


@dataclass(slots=True)
class Product:
    """One product, from all of the rows that describe it."""

    line: int
    """The line of its main row."""
    id: str
    title: str
    is_listed: bool = True
    """False for a draft, and for a product that is archived or hidden from the shop's search."""
    keywords: list[str] = field(default_factory=list)
    categories: list[str] = field(default_factory=list)
    link: str = ""
    image: str = ""
    variants: list[Variant] = field(default_factory=list)

    @property
    def is_sold_out(self) -> bool:
        return bool(self.variants) and not any(each.is_in_stock for each in self.variants)

    @property
    def price(self) -> str:
        """The lowest price, as it is written, among the variants that can be bought if any can."""
        priced = [each for each in self.variants if _AMOUNT.search(each.price)]
        on_offer = [each for each in priced if each.is_in_stock] or priced
        return min((each.price for each in on_offer), key=_amount, default="")


def _amount(price: str) -> float:
    """Return the number in a price, whether it has a decimal point or a decimal comma."""
    found = _AMOUNT.search(price)
    assert found
    digits = re.sub(r"\D", "", found[0])
    return float(f"{digits}e-{len(found[1] or '')}")


def unescaped(text: str) -> str:
    """Return the text with HTML entities such as `&amp;` replaced by their characters."""
    return _ENTITY.sub(lambda found: html.unescape(found[0]), text)


def levels(paths: Iterable[str], separator: str = ">") -> list[str]:
    """Return each level of categories such as "Home > Lamps", in a form that a tag may have."""
    return list(dict.fromkeys(name for path in paths for name in _levels_of(path, separator)))


@lru_cache(4096)
def _levels_of(path: str, separator: str) -> tuple[str, ...]:
    names = (" ".join(n.replace(",", " ").split()) for n in unescaped(path).split(separator))
    usable = (name for name in names if 0 < len(name) <= MAX_TAG_LENGTH)
    return tuple(name for name in usable if name.lower() != "uncategorized")


class Ids:
    """Checks that each of a file's ids is there, and is there only once."""

    def __init__(self) -> None:
        self._lines: dict[str, int] = {}

    def take(self, record: Record, *columns: str) -> str:
        """Return the id in the first filled one of these columns, or raise BadLineError."""
        if not (id_ := record.text(*columns)):
            raise BadLineError(record.line, "the id is missing. Give every product one")
        if first := self._lines.get(id_):
            problem = f"the id {shown(id_)} is on line {first} too. Give each product its own"
            raise BadLineError(record.line, problem)
        self._lines[id_] = record.line
        return id_
