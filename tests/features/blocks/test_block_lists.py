"""Variants of blocks, allowed words, and knowing what a block hides."""

import json
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autocomplete import Autocomplete
from tests.conftest import texts


def shown(history):
    return texts(history.suggest("", 10))


@pytest.mark.parametrize(
    ("block", "text", "hidden"),
    [
        *(
            ("frak", text, True)
            for text in [
                *("fraks", "big frak2", "frak69 you", "f r a k", "a f.r.a.k off", "f-r_a k"),
                *("fr4k", "FR@K!", "fr*k", "fr4ks", "f r 4 k", "frаk", "fr4k1"),
            ]
        ),
        ("frak off", "fr4k 0ff", True),
        ("fill", "f1ll", True),
        ("fill", "fi11", True),
        ("ass", "a$$", True),
        ("ass", "asses", True),
        ("booby", "boobies", True),
        ("сука", "cyка", True),
        *(
            ("ass", text, False)
            for text in ["brass", "c l a s s", "galaxy a55", "455", "as s", "assess", "b4ss"]
        ),
        ("frak", "fraktur", False),
        ("hi", "his", False),
        ("tit", "title 1", False),
    ],
)
def test_variants(memory, block, text, hidden):
    memory.commit(text)
    memory.block(block)
    assert shown(memory) == [text]
    memory.configure(block_variants=True)
    assert shown(memory) == [text] * (not hidden)
    assert len(memory.sentences(hidden=True).sentences) == hidden
    memory.configure(block_variants=False)
    assert shown(memory) == [text]


@pytest.mark.parametrize(
    ("block", "allowed", "freed", "hidden"),
    [
        ("性", "女性", "女性外套", "女性 性"),
        ("グロ", "マグロ", "まぐろ丼", "グロ画像"),
        ("coño", "cono", "Cono de helado", "coño"),
        ("cono", "coño", "coño", "cono"),
        ("dick", "moby dick", "Moby-Dick poster", "dick moby"),
        ("bad word", "word", "word", "bad word"),
    ],
)
def test_a_block_does_not_apply_within_what_is_allowed(history, block, allowed, freed, hidden):
    history.commit_many([freed, hidden])
    history.block(block)
    before = shown(history)
    assert (history.allow(allowed), history.allow([allowed.upper()])) == (1, 0)
    assert shown(history) == [freed]
    assert len(history.allowed()) == history.disallow(allowed) == 1
    assert shown(history) == before


def test_an_exact_block_beats_an_allowed_word(memory):
    memory.commit("moby dick")
    memory.allow("moby dick")
    memory.block("moby dick", exact=True)
    assert shown(memory) == []


@pytest.mark.parametrize("loaded", [None, []])
def test_blocking_says_what_it_hides(url, loaded):
    with Autocomplete(url, collections=loaded) as history:
        history.configure(min_count=2)
        history.commit_many({f"rude {n}": n for n in range(1, 9)} | {"rude old": 9, "prude": 9})
        history.block("old")
        foreseen = history.block(["Rude", "rude", "old"], dry_run=True)
        assert (foreseen, foreseen.hides) == (1, 7)
        assert foreseen.examples == ["rude 8", "rude 7", "rude 6", "rude 5", "rude 4"]
        assert len(history.blocks()) == 1
        done = pickle.loads(pickle.dumps(history.block("rude")))
        assert (done, done.hides, done.examples) == (1, 7, foreseen.examples)
        assert json.dumps(done) == f"{done}" == "1"
        assert history.block("rude").hides == 0


WORD = st.sampled_from(["frak", "fraks", "fr4k", "f r a k", "oak", "oaks", "0ak"])
PHRASE = st.lists(WORD, min_size=1, max_size=2).map(" ".join)
STEP = st.one_of(
    st.tuples(st.sampled_from(["block", "unblock", "allow", "disallow"]), WORD | PHRASE),
    st.tuples(st.just("variants"), st.booleans()),
)


@given(st.sets(PHRASE, min_size=6, max_size=10), st.lists(STEP, min_size=4, max_size=12))
@settings(max_examples=25)
@pytest.mark.slow
def test_the_cache_follows_each_change_of_the_lists_as_a_full_scan_would(sentences, steps):
    with Autocomplete("sqlite://") as history:
        history.commit_many(sorted(sentences))
        for action, argument in steps:
            if action == "variants":
                history.configure(block_variants=argument)
            else:
                getattr(history, action)(argument)
            listed = history.sentences().sentences
            assert set(shown(history)) == {each.text for each in listed if not each.hidden_by}


def test_the_commands(cli):
    cli("commit", "rude chair")
    assert cli("block", "rude", "--dry-run") == (
        "Dry run: this would add 1 block and hide 1 sentence, such as:\n  rude chair\n"
    )
    assert cli("block", "rude") == "Added 1 block.\n"
    assert cli("allow", "--from", "-", stdin="rude chair\n\n") == "Added 1 exemption.\n"
    assert cli("allowed") == cli("suggest", "r") == "rude chair\n"
    cli("set-synonyms", "chair, seat", r"a\,b => c, d")
    printed = cli("synonyms")
    assert printed == "chair, seat\na\\,b => c, d\n"
    assert cli("suggest", "rude seat") == "rude chair\n"
    assert "2 groups" in cli("set-synonyms", "--from", "-", stdin=printed)
    assert "--clear" in cli("set-synonyms", fails=True)
    assert "0 groups" in cli("set-synonyms", "--clear")
    assert cli("disallow", "rude chair") == "Removed 1 exemption.\n"
