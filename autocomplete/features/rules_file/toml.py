"""Reading and writing the rules of collections as TOML, as docs/reference/files.md describes."""

import os
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

import tomlkit

from autocomplete.core.pins import Pin, check_pin_times
from autocomplete.core.settings import DEFAULTS_BY_KIND, check_name
from autocomplete.core.text import MATCHINGS, Matching
from autocomplete.core.validation import describe_unknown
from autocomplete.errors import InvalidInputError
from autocomplete.features.blocks.lists import allowed_by_key, blocks_by_key
from autocomplete.features.catalogue.items import clean_id
from autocomplete.features.matching.synonyms import clean_groups
from autocomplete.features.rules_file.rule_set import PinRule, RuleSet
from autocomplete.results import Block

T = TypeVar("T")

MAX_CHARACTERS = 16 * 2**20
MAX_KEY_PARTS = 16
"""Python's parser takes quadratic memory for a dotted key, and no rule needs over four parts."""
_STRING_OR_COMMENT = re.compile(
    r'"{3}(?:\\.|[^"\\]|"(?!""))*+"{0,5}|"(?:\\.|[^"\\\n])*+"?'
    r"|'{3}(?:[^']|'(?!''))*+'{0,5}|'[^'\n]*+'?|#[^\n]*+",
    re.DOTALL,
)
_LONG_KEY = re.compile(rf"(?:\.[^.=,\n]*+){{{MAX_KEY_PARTS}}}")
_KEYS = ("kind", "matching", "settings", "blocks", "exact_blocks", "allowed", "synonyms", "pins")


def dump(rules: Mapping[str, RuleSet]) -> str:
    """Return the rules as TOML. They are sorted, one on each line, so that diffs are small."""
    collections = tomlkit.table(is_super_table=True)
    for name in sorted(rules):
        collections[name] = _table(rules[name])
    return tomlkit.dumps({"collections": collections})


def _table(rules: RuleSet) -> dict[str, Any]:
    """Return one collection's table, without empty lists and without settings at their default."""
    blocks, naming = sorted(rules.blocks.items()), _pin_key(rules.settings.is_catalogue)
    lists: dict[str, list[Any]] = {
        "blocks": [block.text for _, block in blocks if not block.exact],
        "exact_blocks": [block.text for _, block in blocks if block.exact],
        "allowed": [text for _, text in sorted(rules.allowed.items())],
        "synonyms": sorted(rules.synonyms),
        "pins": [_pin_table(naming, rule) for _, rule in sorted(rules.pins.items())],
    }
    settings = dict(sorted(rules.settings.model_dump(exclude_defaults=True).items()))
    return {
        "kind": rules.settings.kind,
        "matching": rules.matching.name,
        **{key: _one_on_each_line(values) for key, values in lists.items() if values},
        **({"settings": settings} if settings else {}),
    }


def _one_on_each_line(values: list[Any]) -> Any:
    # It is made whole, because appending to an array takes time in proportion to its length.
    items = [tomlkit.item(value) for value in values]
    return tomlkit.items.Array(items, tomlkit.items.Trivia(), multiline=True)


def _pin_table(naming: str, rule: PinRule) -> Any:
    times = {n: datetime.fromtimestamp(at, UTC) for n, at in rule.pin._asdict().items() if at}
    table = tomlkit.inline_table()
    table.update({naming: rule.name, **times})
    return table


def _pin_key(is_catalogue: bool) -> str:
    return "id" if is_catalogue else "text"


def load(given: str | os.PathLike[str], collection: str | None = None) -> dict[str, RuleSet]:
    """Return the rules in a TOML text, or in the file at a path. A path as a text ends in ".toml".

    With a `collection`, return only its rules, or for it those of a file's only collection. Raises
    InvalidInputError, which names the place, if anything in the file is wrong.
    """
    if isinstance(given, str) and ("\n" in given or not given.endswith(".toml")):
        return parse(given, collection)
    if not isinstance(given, str | os.PathLike):
        raise InvalidInputError("Give the rules as a text in TOML, or as the path of a file.")
    with _at(os.fspath(given)):
        try:
            with Path(given).open(encoding="utf-8-sig") as file:
                return parse(file.read(MAX_CHARACTERS + 1), collection)
        except UnicodeDecodeError:
            raise InvalidInputError("It is not in UTF-8. Save it in that encoding.") from None
        except OSError as error:
            raise InvalidInputError(f"{error.strerror}. Check the path.") from None


def parse(text: str, collection: str | None = None) -> dict[str, RuleSet]:
    """Do what `load` does, for a text that is never taken for a path."""
    if len(text) > MAX_CHARACTERS:
        raise InvalidInputError("The rules take over 16 MiB. Use a file for each collection.")
    if _LONG_KEY.search(_STRING_OR_COMMENT.sub("", text)):
        raise InvalidInputError(f"A key has over {MAX_KEY_PARTS} parts with dots between. Fix it.")
    try:
        document = tomllib.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"This is not valid TOML: {error}. Fix it.") from None
    tables = _mapping(document, ["collections"]).get("collections")
    if not tables or not isinstance(tables, dict):
        raise InvalidInputError("There is no table such as [collections.default]. Add one.")
    rules = {name: _rule_set(name, table) for name, table in tables.items()}
    if collection is None:
        return rules
    if check_name(collection) not in rules and len(rules) > 1:
        raise InvalidInputError(describe_unknown(collection, rules, "collection in the rules"))
    return {collection: rules.get(collection) or next(iter(rules.values()))}


def _rule_set(name: str, given: object) -> RuleSet:
    """Return the checked rules in one collection's table."""
    place = f"collections.{name[:80]}"
    with _at(place):
        check_name(name)
        table = _mapping(given, _KEYS)
        defaults = _choice(table, "kind", DEFAULTS_BY_KIND, "searches")
        matching = _choice(table, "matching", MATCHINGS, "folded")
    with _at(f"{place}.settings"):
        settings = defaults.changed(_mapping(table.get("settings", {})))
    with _at(f"{place}.synonyms"):
        synonyms = clean_groups(_list(table, "synonyms"))

    def by_key(key: str, read: Callable[[Any], dict[Any, T]]) -> dict[Any, T]:
        found: dict[Any, T] = {}
        with _at(f"{place}.{key}"):
            for number, value in enumerate(_list(table, key), 1):
                with _at(f"Entry {number}"):
                    found |= read(value)
        return found

    blocks = by_key("blocks", lambda text: blocks_by_key([Block(text, False)], matching))
    blocks |= by_key("exact_blocks", lambda text: blocks_by_key([Block(text, True)], matching))
    allowed = by_key("allowed", lambda text: allowed_by_key([text]))
    pins = by_key("pins", lambda value: _pin(value, matching, settings.is_catalogue))
    return RuleSet(matching, settings, blocks, allowed, synonyms, pins)


def _pin(given: object, matching: Matching, is_catalogue: bool) -> dict[str, PinRule]:
    """Return a pin by its sentence's key. A mere text is a pin without times."""
    naming = _pin_key(is_catalogue)
    table = _mapping({naming: given} if isinstance(given, str) else given, [naming, "start", "end"])
    if naming not in table:
        raise InvalidInputError(f'The key "{naming}" is missing. Add it.')
    pin = Pin(*check_pin_times(table.get("start"), table.get("end")))
    name = clean_id(table[naming]) if is_catalogue else matching.clean(table[naming])
    return {name if is_catalogue else matching.key(name): PinRule(name, pin)}


def _mapping(given: object, keys: Iterable[str] | None = None) -> dict[str, Any]:
    """Return the value if it is a table that has no other keys than these."""
    if not isinstance(given, dict):
        raise InvalidInputError("This must be a table, with keys and values.")
    for key in given:
        if keys is not None and key not in keys:
            raise InvalidInputError(describe_unknown(key, keys, "key"))
    return given


def _list(table: dict[str, Any], key: str) -> list[Any]:
    if not isinstance(values := table.get(key, []), list):
        raise InvalidInputError("This must be a list. Put it in square brackets.")
    return values


def _choice(table: dict[str, Any], key: str, choices: Mapping[Any, T], default: str) -> T:
    if (value := str(table.get(key, default))) not in choices:
        raise InvalidInputError(describe_unknown(value, choices, key))
    return choices[value]


@contextmanager
def _at(place: str) -> Iterator[None]:
    """Put the place in front of any InvalidInputError that the block raises."""
    try:
        yield
    except InvalidInputError as error:
        raise InvalidInputError(f"{place}: {error}") from None
