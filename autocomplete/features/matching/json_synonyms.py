"""Reading synonyms in JSON: what `synonyms --json` prints, and Algolia's synonym objects."""

import json
from typing import Any

from autocomplete.errors import InvalidInputError
from autocomplete.features.files import documents
from autocomplete.features.files.input_file import InputFile
from autocomplete.features.files.values import shown
from autocomplete.features.matching.synonyms import ARROW, Groups, clean_group

# For each of Algolia's one-way types, the keys of what is typed and of what that finds.
_ONE_WAY_KEYS = {
    "onewaysynonym": ("input", "synonyms"),
    "altcorrection1": ("word", "corrections"),
    "altcorrection2": ("word", "corrections"),
}


def read(file: InputFile) -> Groups:
    """Return the file's groups, cleaned. An error names the entry by its number."""
    groups = []
    for number, entry in enumerate(_entries(file), 1):
        try:
            groups.append(clean_group(_members(entry)))
        except InvalidInputError as error:
            raise InvalidInputError(f"{file.name}, entry {number}: {error}") from None
    return groups


def _entries(file: InputFile) -> list[Any]:
    """Return the entries of JSON Lines, of a list, or of the list in our or Algolia's answer."""
    if documents.is_json_lines(file):
        return [_parse(file, line, number) for number, line in file.lines() if line.strip()]
    document = _parse(file, "".join(file.text()), 1)
    if isinstance(document, dict):
        document = document.get("groups", document.get("hits", document))
    return document if isinstance(document, list) else [document]


def _parse(file: InputFile, text: str, first_line: int) -> Any:
    """Parse JSON that starts on `first_line`, or raise InvalidInputError naming the bad line."""
    try:
        return json.loads(text.rstrip())
    except (ValueError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        raise InvalidInputError(
            f"{file.name}, line {line}: this is not valid JSON. Fix it, or export it again."
        ) from None


def _members(entry: Any) -> list[Any]:
    """Return the members of the group that an entry describes, with an arrow if it is one-way."""
    if isinstance(entry, list):
        return entry
    if not isinstance(entry, dict) or "type" not in entry:
        raise InvalidInputError(
            'Give a list such as ["sofa", "couch"], or one of Algolia\'s objects with its "type".'
        )
    kind = str(entry["type"]).lower()  # Algolia writes both "oneWaySynonym" and "onewaysynonym".
    if kind == "synonym":
        return _list_at(entry, "synonyms")
    if kind not in _ONE_WAY_KEYS:
        # A placeholder stands for a token in Algolia's records, which no search holds.
        raise InvalidInputError(
            f"The type {shown(entry['type'])} cannot be read. Correct it, or remove the entry."
        )
    typed, found = _ONE_WAY_KEYS[kind]
    if not isinstance(entry.get(typed), str):
        raise InvalidInputError(f'The key "{typed}" must hold a text. Fix the entry.')
    return [entry[typed], ARROW, *_list_at(entry, found)]


def _list_at(entry: dict[str, Any], key: str) -> list[Any]:
    if not isinstance(members := entry.get(key), list):
        raise InvalidInputError(f'The key "{key}" must hold a list of texts. Fix the entry.')
    return members
