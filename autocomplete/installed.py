"""The features, and how the rest of the package finds their parts without importing them."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Literal

FEATURES = (
    "guard",
    "tags",
    "visitors",
    "recent",
    "insight",
    "files",
    "matching",
    "blocks",
    "audit",
    "plans",
    "contributions",
    "editing",
    "catalogue",
    "review",
    "rules_file",
    "transfers",
    "privacy",
    "tenants",
    "commit_later",
    "evaluate",
    "keystrokes",
)
"""The folders in `features`. Hooks run in this order, and a feature imports only earlier ones."""


@cache
def feature_modules(part: Literal["tables", "hooks", "routes", "commands"]) -> list[ModuleType]:
    """Import the module of this name from each feature that has one, and return them in order."""
    names = (f"autocomplete.features.{feature}.{part}" for feature in FEATURES)
    return [import_module(name) for name in names if find_spec(name)]
