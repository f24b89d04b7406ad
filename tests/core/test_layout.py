"""The features stand in the order of `FEATURES`, and a plain commit enters none of them."""

import sys
from pathlib import Path

import grimp
import pytest

import autocomplete
from autocomplete.core import lifecycle
from autocomplete.installed import FEATURES

FOLDER = Path(autocomplete.__file__).parent / "features"


def test_every_folder_is_listed():
    assert sorted(FEATURES) == sorted(each.parent.name for each in FOLDER.glob("*/__init__.py"))


def test_a_feature_imports_only_earlier_ones():
    graph = grimp.build_graph("autocomplete", exclude_type_checking_imports=True, cache_dir=None)

    def place(module):
        return FEATURES.index(module.split(".")[2])

    modules = graph.find_descendants("autocomplete.features")
    assert len(modules) > len(FEATURES)
    assert [
        (module, imported)
        for module in modules
        for imported in graph.find_modules_directly_imported_by(module) & modules
        if place(imported) > place(module)
    ] == []


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({"guard": False}, set()), ({}, {"guard"}), ({"insight": True}, {"guard", "insight"})],
)
def test_a_commit_enters_only_the_features_that_are_on(open_, settings, expected):
    runtime, entered = open_(), set()
    runtime.edit(lifecycle.configure, values=settings)
    runtime.commit("oak")
    assert runtime.suggest() == [("oak", 1)]
    sys.setprofile(lambda frame, event, argument: entered.add(Path(frame.f_code.co_filename)))
    try:
        runtime.commit("oak")
    finally:
        sys.setprofile(None)
    assert runtime.suggest() == [("oak", 2)]
    assert {path.parent.name for path in entered if FOLDER in path.parents} == expected
