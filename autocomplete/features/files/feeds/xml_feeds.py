"""Reading the entries of a product feed in RSS or Atom, each with the line on which it starts."""

import re
from collections.abc import Iterator
from xml.sax import SAXParseException
from xml.sax.handler import ContentHandler, feature_namespaces
from xml.sax.xmlreader import AttributesNSImpl

from defusedxml import DefusedXmlException, expatreader

from autocomplete.errors import InvalidInputError
from autocomplete.features.files.input_file import MAX_LINE, InputFile

_GOOGLE = re.compile(r"https?://base\.google\.com/ns/1\.0/?")
_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:\?xml|!--|rss|feed|rdf:RDF)|\xff\xfe<|\xfe\xff\0<")
_ROOTS = ("rss", "feed", "RDF")
_REPEATABLE = ("product_type", "gtin")

Entry = tuple[int, dict[str, str]]
"""The line of an entry, and the text of each of its elements by name."""


def is_xml(file: InputFile) -> bool:
    return _START.match(next(file.blocks(), b"")) is not None


class _Entries(ContentHandler):
    """Collects the direct children of each `item` or `entry`.

    Deeper elements are passed over, since `shipping` has a `price` of its own. Where Google's
    namespace and the feed's own both have an element, as they do `id`, Google's counts.
    """

    def __init__(self) -> None:
        super().__init__()
        self.finished: list[Entry] = []
        self._depth = self._entry_depth = self._line = self._size = 0
        self._own: dict[str, str] = {}
        self._googles: dict[str, str] = {}
        self._text: list[str] = []

    def startElementNS(
        self, name: tuple[str | None, str], qname: str | None, attrs: AttributesNSImpl
    ) -> None:
        self._depth += 1
        if self._depth == 1 and name[1] not in _ROOTS:
            raise InvalidInputError("this XML is neither RSS nor Atom. Export a product feed")
        if not self._entry_depth and name[1] in ("item", "entry"):
            self._entry_depth, self._own, self._googles = self._depth, {}, {}
            self._line = self._locator.getLineNumber()  # type: ignore[attr-defined]
        elif self._entry_depth and self._depth == self._entry_depth + 1:
            is_page = attrs.get((None, "rel"), "alternate") == "alternate"
            self._text = [attrs.get((None, "href"), "") if is_page else ""]  # As in Atom's link.
            self._size = 0

    def characters(self, content: str) -> None:
        if self._entry_depth and self._depth == self._entry_depth + 1 and self._size < MAX_LINE:
            self._text.append(content)
            self._size += len(content)

    def endElementNS(self, name: tuple[str | None, str], qname: str | None) -> None:
        if self._depth == self._entry_depth:
            self.finished.append((self._line, self._own | self._googles))
            self._entry_depth = 0
        elif self._entry_depth and self._depth == self._entry_depth + 1:
            cells = self._googles if _GOOGLE.fullmatch(name[0] or "") else self._own
            if (text := "".join(self._text).strip()) and name[1] not in cells:
                cells[name[1]] = text
            elif text and name[1] in _REPEATABLE:
                cells[name[1]] += f"\n{text}"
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
            yield from finished()
        parser.close()
        yield from finished()
    except SAXParseException as error:
        line = (error.getLineNumber() or 1) + blank_lines
        raise InvalidInputError(
            f"line {line}: the XML is broken ({error.getMessage()}). Fix it, or fetch it again"
        ) from None
    except DefusedXmlException:
        raise InvalidInputError("the XML declares entities. Export it without them") from None
    except (LookupError, ValueError) as error:
        if isinstance(error, InvalidInputError):
            raise
        raise InvalidInputError("the XML's encoding cannot be read. Save it as UTF-8") from None
