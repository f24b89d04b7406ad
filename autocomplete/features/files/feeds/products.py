"""A shop's product with its variants, as the readers of all shops' exports describe it."""

import html
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from autocomplete.core.validation import MAX_TAG_LENGTH
from autocomplete.features.files.feeds.records import BadLineError, Record
from autocomplete.features.files.values import shown

REPEATED = "a repeated row"

# Only an entity with its semicolon counts, or "Salt&notes" would become "Salt¬es".
_ENTITY = re.compile(r"&#?\w+;")
_AMOUNT = re.compile(r"\d[\d.,]*?(?:[.,](\d\d?|\d{4,}))?(?![\d.,])")


class Variant(NamedTuple):
    """One form in which a product is sold. A product without variants has one for itself."""

    codes: list[str]
    """Its SKU, its barcodes and the like."""
    price: str
    is_in_stock: bool
    options: Sequence[str] = ()
    """Its colour, its size and the like."""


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


def levels(paths: Iterable[str]) -> list[str]:
    """Return each level of categories such as "Home > Lamps", in a form that a tag may have."""
    return list(dict.fromkeys(name for path in paths for name in _levels_of(path)))


@lru_cache(4096)
def _levels_of(path: str) -> tuple[str, ...]:
    names = (" ".join(n.replace(",", " ").split()) for n in unescaped(path).split(">"))
    usable = (name for name in names if 0 < len(name) <= MAX_TAG_LENGTH)
    return tuple(name for name in usable if name.lower() != "uncategorized")


class Faults:
    """Deals with the rows of a file that can give no product.

    `on_bad_row` gets the fault and the id of its product. It raises unless the row may be skipped.
    """

    def __init__(
        self, on_bad_row: Callable[[BadLineError, str], None], skipped: Counter[str]
    ) -> None:
        self.on_bad_row, self._skipped = on_bad_row, skipped
        self._seen: dict[str, tuple[int, int]] = {}  # Each id's line, and a hash of its row.

    @contextmanager
    def reading(self, record: Record, *id_columns: str) -> Iterator[None]:
        """Treat a BadLineError in the block as the fault of this row alone."""
        try:
            yield
        except BadLineError as error:
            id_ = ""
            with suppress(BadLineError):
                id_ = record.text(*id_columns)
            self.on_bad_row(error, id_)

    def is_new(self, record: Record, *id_columns: str) -> bool:
        """Return False for an exact repeat. Raises BadLineError if the id is missing or taken."""
        if not (id_ := record.text(*id_columns)):
            raise BadLineError(record.line, "the id is missing. Give every product one")
        digest = hash(str(record.cells))
        if (earlier := self._seen.get(id_)) is None:
            self._seen[id_] = record.line, digest
        elif earlier[1] == digest:
            self._skipped[REPEATED] += 1
        else:
            problem = f"the id {shown(id_)} is on line {earlier[0]} too. Give each product its own"
            raise BadLineError(record.line, problem)
        return earlier is None

    def add_orphan(self, line: int, parent: str) -> None:
        """Note a variant whose product is not in the file. If it names none, that is gone."""
        if parent:
            problem = "this variation's parent is missing. Export all product types"
            self.on_bad_row(BadLineError(line, problem), "")
        else:
            self._skipped["a variation without a product"] += 1
