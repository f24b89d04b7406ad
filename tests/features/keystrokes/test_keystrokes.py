import json
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

import autocomplete
from autocomplete import AutocompleteSystem, InvalidInputError, SearchAutocomplete
from tests.conftest import SAMPLES

CASES = json.loads((SAMPLES / "cases/keystrokes.json").read_text())


@pytest.mark.parametrize("case", CASES)
def test_cases_with_and_without_a_database(case, url):
    for options in ({}, {"database_url": url}):
        with getattr(autocomplete, case["class"])(
            case["sentences"], case["times"], **options
        ) as box:
            assert list(map(getattr(box, case["method"]), case["typed"])) == case["expect"]


@given(
    st.dictionaries(st.text("ab ", min_size=1, max_size=5), st.integers(1, 4), max_size=60),
    st.text("ab #", max_size=60),
)
def test_typing_agrees_with_brute_force(counts, keys):
    box, typed = AutocompleteSystem(list(counts), list(counts.values())), ""
    for key in keys:
        if key == "#" and typed:
            counts[typed] = counts.get(typed, 0) + 1
        typed = "" if key == "#" else typed + key
        matches = [text for text in counts if typed and text.startswith(typed)]
        assert box.input(key) == sorted(matches, key=lambda text: (-counts[text], text))[:3]


def test_the_history_persists_and_the_lists_count_once(url):
    with SearchAutocomplete(phrases=["ab", "ac"], counts=[2, 1], database_url=url) as box:
        list(map(box.getSuggestions, "ac#ac#"))
    for _ in range(2):
        with SearchAutocomplete(["ab", "ac"], [2, 1], database_url=url) as box:
            assert box.getSuggestions("a") == ["ac", "ab"]


@pytest.mark.slow
def test_thousands_leave_no_file_and_no_thread(tmp_path):
    before = set(threading.enumerate())
    boxes = [AutocompleteSystem(["a", "a"], [1, 2]) for _ in range(3000)]
    assert boxes[-1].input("a") == ["a"]
    assert set(threading.enumerate()) <= before
    assert not list(tmp_path.iterdir())


def test_bad_input():
    with pytest.raises(InvalidInputError, match="2 sentences but 1 counts"):
        AutocompleteSystem(["a", "b"], [1])
    box = AutocompleteSystem(["a"], [1])
    for key in ("", "ab", "\0", 1):
        with pytest.raises(InvalidInputError):
            box.input(key)
    assert [box.input("a") for _ in range(300)][-1] == []
    with pytest.raises(InvalidInputError, match="300 characters"):
        box.input("#")
    assert box.input("a") == ["a"]
