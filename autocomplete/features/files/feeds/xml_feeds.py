"""Reading the entries of a product feed in RSS or Atom, each with the line on which it starts."""

import re
from collections.abc import Iterator
from typing import Any
from xml.sax import SAXParseException
from xml.sax.handler import ContentHandler, feature_namespaces
from xml.sax.xmlreader import AttributesNSImpl

from defusedxml import DefusedXmlException, expatreader

from autocomplete.errors import InvalidInputError
from autocomplete.features.files.input_file import MAX_LINE, InputFile

_GOOGLE = re.compile(r"https?://base\.google\.com/ns/1\.0/?")
_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:\?xml|!--|rss|feed|rdf:RDF)|\xff\xfe<|\xfe\xff\0<")
_ROOTS = ("rss", "feed", "RDF")
_REPEATABLE = ("product_type", "gtin", "variant_option")
_INNER_VALUES = {"structured_title": "content", "variant_option": "value"}

MAX_DEPTH = 32
MAX_ELEMENTS = 10_000
"""The most elements from the start of one entry to that of the next."""

Entry = tuple[int, dict[str, Any]]
"""The line of an entry, and by each element's name its text, or a list if it may be repeated."""


def is_xml(file: InputFile) -> bool:
    return _START.match(next(file.blocks(), b"")) is not None


class _PastLimitError(Exception):
    """Says which limit the XML is past."""


class _Entries(ContentHandler):
    """Collects the direct children of each `item` or `entry`.

    Deeper elements are passed over, since `shipping` has a `price` of its own, unless they hold the
    child's value. Where Google's namespace and the feed's own both have an element, as they do
    `id`, Google's counts.
    """

    def __init__(self) -> None:
        super().__init__()
        self.finished: list[Entry] = []
        self._depth = self._entry_depth = self._line = self._size = self._elements = 0
        self.bytes_since_an_event = 0
        self._own: dict[str, Any] = {}
        self._googles: dict[str, Any] = {}
        self._child = self._innermost = ""
        self._text: list[str] = []

    def startElementNS(
        self, name: tuple[str | None, str], qname: str | None, attrs: AttributesNSImpl
    ) -> None:
        self._depth, self._elements = self._depth + 1, self._elements + 1
        self._innermost, self.bytes_since_an_event = name[1], 0
        if self._depth > MAX_DEPTH:
            raise _PastLimitError(f"is nested over {MAX_DEPTH} levels deep")
        if self._elements > MAX_ELEMENTS:
            raise _PastLimitError(f"has over {MAX_ELEMENTS:,} elements for one item")
        if self._depth == 1 and name[1] not in _ROOTS:
            raise InvalidInputError("this XML is neither RSS nor Atom. Export a product feed")
        if not self._entry_depth and name[1] in ("item", "entry"):
            self._entry_depth, self._own, self._googles = self._depth, {}, {}
            self._line = self._locator.getLineNumber()  # type: ignore[attr-defined]
            self._elements = 0
        elif self._entry_depth and self._depth == self._entry_depth + 1:
            is_page = attrs.get((None, "rel"), "alternate") == "alternate"
            self._text = [attrs.get((None, "href"), "") if is_page else ""]  # As in Atom's link.
            self._child, self._size = name[1], 0

    def characters(self, content: str) -> None:
        self.bytes_since_an_event, level = 0, self._depth - self._entry_depth
        is_value = level == 1 or (level == 2 and self._innermost == _INNER_VALUES.get(self._child))
        if self._entry_depth and is_value and self._size < MAX_LINE:
            self._text.append(content)
            self._size += len(content)

    def endElementNS(self, name: tuple[str | None, str], qname: str | None) -> None:
        if self._depth == self._entry_depth:
            self.finished.append((self._line, self._own | self._googles))
            self._entry_depth = 0
        elif self._entry_depth and self._depth == self._entry_depth + 1:
            cells = self._googles if _GOOGLE.fullmatch(name[0] or "") else self._own
            if (text := "".join(self._text).strip()) and name[1] in _REPEATABLE:
                cells.setdefault(name[1], []).append(text)
            elif text:
                cells.setdefault(name[1], text)
        self._depth -= 1


def entries(file: InputFile) -> Iterator[Entry]:
    """Yield the feed's entries. Raises InvalidInputError, with the line, if the XML is broken.

    The XML's own declaration gives the encoding. Entities may not be declared, as they could
    expand without bound or read another file.
    """
    parser, handler, blank_lines = expatreader.create_parser(), _Entries(), 0
    parser.setFeature(feature_namespaces, True)
    parser.setContentHandler(handler)
    handler.setDocumentLocator(parser)

    def finished() -> Iterator[Entry]:
        while handler.finished:
            line, cells = handler.finished.pop(0)
            yield line + blank_lines, cells

    try:
        for number, block in enumerate(file.blocks()):
            if number == 0:  # Shops' templates often put out blank lines before the declaration.
                blank_lines = block[: len(block) - len(block.lstrip())].count(b"\n")
                block = block.lstrip()
            parser.feed(block)
            handler.bytes_since_an_event += len(block)
            if handler.bytes_since_an_event > MAX_LINE:
                raise _PastLimitError(f"has a tag or a comment of over {MAX_LINE:,} bytes")
            yield from finished()
        parser.close()
        yield from finished()
    except SAXParseException as error:
        line = (error.getLineNumber() or 1) + blank_lines
        raise InvalidInputError(
            f"line {line}: the XML is broken ({error.getMessage()}). Fix it, or fetch it again"
        ) from None
    except _PastLimitError as error:
        line = parser.getLineNumber() + blank_lines
        raise InvalidInputError(
            f"line {line}: the XML {error}, which is the limit. Check that this is the right file"
        ) from None
    except DefusedXmlException:
        raise InvalidInputError("the XML declares entities. Export it without them") from None
    except (LookupError, ValueError) as error:
        if isinstance(error, InvalidInputError):
            raise
        raise InvalidInputError("the XML's encoding cannot be read. Save it as UTF-8") from None
