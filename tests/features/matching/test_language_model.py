"""What the language model adds to the advised settings, and what it keeps out."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autocomplete.features.matching.near_terms import NearTerms
from tests.conftest import marked, texts
from tests.features.matching.test_matching import ADVISED
from tests.support.matching import edits_between


def test_a_word_that_is_barely_begun_is_offered_only_where_it_has_followed(shop):
    history = shop(["corona", "alte Flurkarte"], **ADVISED)
    assert history.suggest("corona f") == history.suggest("corona fl") == []
    assert texts(history.suggest("corona flu")) == ["corona Flurkarte"]
    history.commit("aktuelle corona Fallzahlen")
    assert texts(history.suggest("neue corona f")) == ["neue corona Fallzahlen"]
    history.delete("aktuelle corona Fallzahlen")
    assert history.suggest("neue corona f") == []


def test_a_tail_does_not_run_on_or_break_off(shop):
    places = [f"flu in {place}" for place in "abcdefghijkl"]
    history = shop([*places, "flu in", "bird flu", "swine flu", "cat flu"], **ADVISED)
    assert texts(history.suggest("utah flu i", 10, matches=["tail"]))[0] == "utah flu in a"
    assert texts(history.suggest("horse swi", 10, matches=["tail"])) == ["horse swine flu"]


def test_a_hidden_sentence_teaches_nothing_until_it_is_shown(shop):
    history = shop(["oak desk"], **ADVISED)
    for visitor in ("ann", "bob", "cy"):
        assert texts(history.suggest("big oak ")) == ["big oak desk"]
        history.commit("oak urn", visitor=visitor)
    assert sorted(texts(history.suggest("big oak "))) == ["big oak desk", "big oak urn"]
    history.block("oak urn", exact=True)
    assert texts(history.suggest("big oak ")) == ["big oak desk"]


def test_of_equal_counts_the_one_with_the_usual_words_comes_first(shop):
    rows = dict.fromkeys(["red shoez", "red shoes", "blue shoes", "green shoes"], 1)
    history = shop({**rows, "red sho": 1}, ranking="relevance", matches="prefix")
    assert texts(history.suggest("red s"))[0] == "red shoes"


def test_a_misspelling_sinks_below_what_was_meant_and_is_no_correction(shop):
    history = shop({"fahrrad": 255, "Fahrad": 7, "fahrausweis": 3}, **ADVISED)
    found = history.suggest("fahra")
    assert texts(found) == ["fahrrad", "fahrausweis", "Fahrad"]
    assert (found[0].match, found[0].count, marked(found[0])) == ("typo", 255, ["fahrra"])
    assert texts(history.suggest("fahra", 1)) == ["fahrrad"]
    assert texts(history.suggest("farh")) == ["fahrrad", "fahrausweis"]
    assert "a known misspelling of it" in history.explain("fahrrad", prefix="fahra").reason
    assert "of a far commoner one" in history.explain("Fahrad", prefix="fahra").reason
    assert 'a misspelling of "fahrrad"' in history.explain("Fahrad", prefix="farh").reason
    history.pin("Fahrad")
    assert texts(history.suggest("fahra"))[0] == "Fahrad"


@pytest.mark.parametrize(
    ("common", "rare", "is_slip"),
    [
        ("vacuum", "vaccum", True),
        ("receive mail", "recieve mail", True),
        ("red headphones", "red headphnes", True),
        ("milk", "silk", False),
        ("planter", "planner", False),
        ("mountain", "fountain", False),
        ("zeitungen", "zeitunger", False),
        ("model 1200345", "model 120345", False),
    ],
)
def test_which_words_are_slips(memory, common, rare, is_slip):
    memory.configure(matches="prefix,word,typo", ranking="relevance")
    memory.commit_many({common: 900, rare: 3})
    assert texts(memory.suggest(rare))[0] == (common if is_slip else rare)
    memory.set_count(rare, 31)
    assert texts(memory.suggest(rare))[0] == rare


@pytest.mark.parametrize("limit", [1, 3])
def test_a_fragment_never_displaces_the_search_that_it_starts(shop, limit):
    history = shop({"tennis shoes": 700, "tennis shorts": 40, "tennis sho": 3}, **ADVISED)
    assert texts(history.suggest("tennis sho", limit)) == ["tennis shoes", "tennis shorts"][:limit]


def test_a_word_of_other_sentences_is_no_fragment(shop):
    history = shop({"carpet": 900, "car": 2, "toy car": 1}, **ADVISED)
    assert texts(history.suggest("car", 1)) == ["car"]


def test_a_word_that_folding_makes_very_long_is_still_suggested(shop):
    history = shop({"㌖": 900, "㌖" * 256: 1}, **ADVISED)
    assert texts(history.suggest("㌖")) == ["㌖", "㌖" * 256]


WORDS = st.text("abcé", min_size=1, max_size=6)


@given(st.lists(WORDS, max_size=30), WORDS, st.booleans())
@settings(max_examples=200)
def test_the_filter_loses_no_term_that_is_one_edit_away(terms, word, is_prefix):
    near = NearTerms.make(terms[::2], room=100).plus(terms[1::2])
    known = {term[:end] for term in terms for end in (range(1, 7) if is_prefix else [6])}
    expected = {term for term in known if edits_between(word, term) <= 1}
    assert near.of(word, is_prefix=is_prefix) & known == expected
