"""A setting is declared once, and the help, the schema, the cache key and the manual follow."""

import re
import subprocess
import sys

import pytest
from click.testing import CliRunner

from autocomplete.cli import cli
from autocomplete.core.declarations import (
    Control,
    Group,
    collection_setting,
    declarations_of,
    default_as_text,
)
from autocomplete.core.rules import Rules
from autocomplete.core.settings import CollectionSettings
from autocomplete.core.text import EXACT, FOLDED
from autocomplete.results import Block
from autocomplete.settings import Settings

DEFAULT_RULES = Rules(FOLDED, CollectionSettings())


@pytest.mark.parametrize("model", [CollectionSettings, Settings])
def test_every_setting_is_declared(model):
    undeclared = model.model_fields.keys() - declarations_of(model).keys()
    assert not undeclared, "Declare these with collection_setting or process_setting."


def test_a_collection_setting_must_state_its_effects():
    with pytest.raises(TypeError, match="effects"):
        collection_setting(False, "Help.", control=Control(Group.KEEPING, "Label"))
    # A process setting, which states none, has no control either.
    assert all(declared.control for declared in declarations_of(CollectionSettings).values())


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("enabled", False, {"look-up"}),
        ("show_counts", False, {"look-up"}),
        ("merge_similar", True, {"look-up"}),
        ("matches", "prefix,word", {"cache key", "look-up"}),
        ("languages", "de", {"cache key", "ordering", "look-up"}),
        ("ranking", "relevance", {"cache key", "ordering", "look-up"}),
        ("half_life_days", 7, {"cache key", "ordering"}),
        ("block_variants", True, {"cache key"}),
        ("min_count", 2, {"cache key", "thresholds"}),
        ("min_visitors", 2, {"cache key", "thresholds"}),
        ("guard", False, {"cache key", "thresholds"}),
        ("private", True, {"cache key", "thresholds"}),
        ("max_sentences", 5, set()),
    ],
)
def test_a_change_touches_what_depends_on_the_setting(name, value, expected):
    old, new = DEFAULT_RULES, Rules(FOLDED, CollectionSettings().changed({name: value}))
    touched = {
        "cache key": repr(new.cache_key) != repr(old.cache_key),
        "ordering": new.settings.ordering != old.settings.ordering,
        "thresholds": new.thresholds != old.thresholds,
        "look-up": new.settings.allows_plain_lookup != old.settings.allows_plain_lookup,
    }
    assert {what for what, differs in touched.items() if differs} == expected


def test_the_cache_key_holds_the_matching_and_the_lists_but_no_synonyms():
    settings, key = CollectionSettings(), DEFAULT_RULES.cache_key
    assert Rules(EXACT, settings).cache_key != key
    assert Rules(FOLDED, settings, blocks=[Block("oak", False)]).cache_key != key
    assert Rules(FOLDED, settings, allowed=["oak"]).cache_key != key
    assert Rules(FOLDED, settings, synonyms=[["sofa", "couch"]]).cache_key == key


def test_the_schema_carries_the_declaration():
    ranking = CollectionSettings.model_json_schema()["properties"]["ranking"]
    assert "relevance gives one score to all kinds" in ranking["description"]
    assert ranking["x-effects"] == ["rebuild"]
    assert ranking["x-console"]["label"] == "Order of suggestions"


def test_help_lists_each_setting_with_its_default():
    output = " ".join(CliRunner().invoke(cli, ["collections", "set", "--help"]).output.split())
    assert "merge_similar If true, variants of one search" in output
    assert "take only one place. [default: false]" in output
    assert [name for name in CollectionSettings.model_fields if f" {name} " not in output] == []


def test_flags_show_the_declared_defaults():
    """These flags repeat their defaults, because reading them would import pydantic."""
    shown = {
        option.name: found[1]
        for option in cli.commands["serve"].params
        if (found := re.search(r"\[default: (.*)\]", option.help or ""))
    }
    assert shown.keys() >= {"host", "port", "workers", "database_url"}
    for name in shown.keys() & Settings.model_fields.keys():
        assert shown[name] == default_as_text(Settings, name)


def test_the_main_help_does_not_import_pydantic():
    command = [sys.executable, "-X", "importtime", "-m", "autocomplete", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "pydantic" not in imports
