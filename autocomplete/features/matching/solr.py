"""Reading and writing synonyms in Solr's format.

Each line is a group, such as `sofa, couch`, or a one-way group, such as `shoe => boot`.

`read` also takes a file in JSON, which it passes to `json_synonyms`.
"""

import os
import re
from collections.abc import Iterable

from autocomplete.core.text import is_blank
from autocomplete.errors import InvalidInputError
from autocomplete.features.files import documents
from autocomplete.features.files.input_file import InputFile, open_input
from autocomplete.features.matching import json_synonyms
from autocomplete.features.matching.synonyms import ARROW, Groups, clean_group, clean_groups

_PIECE = re.compile(rf"{ARROW}|(?:\\.|(?!{ARROW})[^,])+")
_ESCAPED = re.compile(r"\\(.)")
_ALGOLIA_HEADER = re.compile(r"[^#\n]*\bobjectID\b")
_SPECIAL = re.compile(r"[\\,]|=(?=>)|^#")


def parse(line: str) -> list[str]:
    """Return the clean group on a line, or raise InvalidInputError if it is no valid group."""
    pieces = (_ESCAPED.sub(r"\1", piece) for piece in _PIECE.findall(line))
    return clean_group(piece for piece in pieces if not is_blank(piece))


def to_line(group: list[str]) -> str:
    """Return a group as a line that `parse` reads back, with its special characters escaped."""
    escaped = [text if text == ARROW else _SPECIAL.sub(r"\\\g<0>", text) for text in group]
    return ", ".join(escaped).replace(f", {ARROW},", f" {ARROW}")


def read(path: str | os.PathLike[str], encoding: str | None = None) -> Groups:
    """Return the groups of a file. One without any is refused, as it would remove all synonyms."""
    with open_input(path, encoding) as file:
        is_json = documents.looks_like_json(file)
        groups = json_synonyms.read(file) if is_json else _read_lines(file)
    if not groups:
        raise InvalidInputError(f"{file.name} holds no synonyms. Check that it is the right file.")
    return groups


def _read_lines(file: InputFile) -> Groups:
    """Parse each line that is not empty or a comment. An error names the line."""
    if _ALGOLIA_HEADER.match(file.start()):
        raise InvalidInputError(
            f"{file.name} looks like Algolia's synonyms, but is not JSON. Export them as JSON."
        )
    groups = []
    for number, line in file.lines():
        if not (is_blank(line.replace(",", "")) or line.lstrip().startswith("#")):
            try:
                groups.append(parse(line))
            except InvalidInputError as error:
                raise InvalidInputError(f"{file.name}, line {number}: {error}") from None
    return groups


def groups_from(given: Iterable[Iterable[str]] | str | os.PathLike[str]) -> Groups:
    """Return clean groups, given either the groups themselves or the path of a file."""
    return clean_groups(read(given) if isinstance(given, str | os.PathLike) else given)
