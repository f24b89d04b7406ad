"""A complete copy of a collection: its JSON Lines export, after one line that holds its rules."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from autocomplete.errors import InvalidInputError
from autocomplete.features.files.export_writer import json_line
from autocomplete.features.files.input_file import InputFile
from autocomplete.features.rules_file import toml
from autocomplete.features.rules_file.rule_set import RuleSet

_KEY = "autocomplete_rules"


def first_line(name: str, rules: RuleSet) -> str:
    """Return the line with the rules. It leaves out the pins, which are in the sentences' lines."""
    return json_line({_KEY: toml.dump({name: replace(rules, pins={})})})


def is_copy(file: InputFile) -> bool:
    return file.starts_with(f'{{"{_KEY}":'.encode())


@contextmanager
def opened(file: InputFile) -> Iterator[tuple[RuleSet, InputFile]]:
    """Give a copy's rules, and the rest of it as a file. Raises InvalidInputError for bad rules."""
    file.stream.seek(0)
    line = file.stream.readline(2 * toml.MAX_CHARACTERS)
    try:
        [rules] = toml.parse(json.loads(line)[_KEY]).values()
    except InvalidInputError as error:
        raise InvalidInputError(f"{file.name}, line 1: {error}") from None
    except (ValueError, TypeError, RecursionError):
        raise InvalidInputError(f"{file.name}, line 1: it is damaged. Export it again.") from None
    with tempfile.TemporaryFile() as rest:
        shutil.copyfileobj(file.stream, rest)
        yield rules, InputFile(f"{file.name} (after its rules)", rest, None)
