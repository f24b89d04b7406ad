"""The pure index against the oracle, on small alphabets so that the trie bursts and collapses."""

import random
import sys
import threading
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autocomplete.index.search import Index
from autocomplete.index.sorting import sort_in_batches
from autocomplete.text import EXACT, FOLDED
from tests.conftest import pairs, texts
from tests.support.oracle import Oracle, edits_to_prefix, fold

KINDS = ["prefix", "word", "typo", "tail"]


def sentence(draw, letters, longest):
    words = (
        "".join(draw.choices(letters, k=draw.randint(1, longest)))
        for _ in range(draw.randint(1, 3))
    )
    return " ".join(words)


def mistype(draw, text, letters):
    at = draw.randrange(min(len(text), draw.choice([6, 99])))
    before, after, other = text[:at], text[at:], draw.choice(letters)
    swapped = after[1:2] + after[:1] + after[2:]
    return before + draw.choice([other + after, other + after[1:], after[1:] or other, swapped])


def build(oracle, kinds=()):
    index = Index(FOLDED, [(text, text, count) for text, count in oracle.visible()])
    index.add_kinds(kinds)
    return index


def change(draw, oracle, index, letters, longest):
    """One batch: mostly growth, or mostly loss."""
    losing, changed = draw.random() < 0.4, {}
    for _ in range(draw.choice([1, 1, 5, 60, 300])):
        known = list(oracle.entries) if losing or draw.random() < 0.3 else ()
        text = draw.choice(known) if known else sentence(draw, letters, longest)
        changed[text] = 0 if losing and draw.random() < 0.9 else draw.randint(1, 9)
        oracle.set_count(text, changed[text]) if changed[text] else oracle.delete(text)
    index.update([(text, text, count) for text, count in changed.items()])


@given(st.integers())
@settings(max_examples=40)
def test_prefix_matches_follow_updates(seed):
    draw, oracle = random.Random(seed), Oracle()
    letters = draw.choice(["ab", "aáà", "abcdefghijklmn"])
    index = build(oracle)
    for _ in range(14):
        change(draw, oracle, index, letters, 4)
        visible = [(fold(text), text, count) for text, count in oracle.visible()]
        assert len(index) == len(visible)
        fresh = build(oracle)
        for typed in {sentence(draw, letters, 4)[: draw.randrange(7)] for _ in range(25)}:
            expected = [each[1:] for each in visible if each[0].startswith(fold(typed))][:10]
            assert pairs(index.starting_with(typed, 10)) == expected
            assert pairs(fresh.starting_with(typed, 10)) == expected


@pytest.mark.parametrize("kinds", [["word"], ["typo"], ["tail"], KINDS])
@given(seed=st.integers())
@settings(max_examples=12)
def test_each_kind_follows_updates(kinds, seed):
    draw, oracle = random.Random(seed), Oracle()
    letters, longest = draw.choice([("ab", 6), ("abc", 5), ("abéecd", 7)])
    index = build(oracle, kinds)
    for step in range(6):
        change(draw, oracle, index, letters, longest)
        index = build(oracle, kinds) if step == 3 else index
        for _ in range(8):
            typed = draw.choice([*oracle.entries, "a"])[
                draw.choice([0, 0, 2]) : draw.randint(3, 12)
            ]
            for _ in range(draw.randrange(3) if typed else 0):
                typed = mistype(draw, typed, letters)
            typed, limit = FOLDED.clean_prefix(typed), draw.choice([3, 10])
            found = index.starting_with(typed, limit) if "prefix" in kinds else []
            if len(found) < limit:
                index.fill(found, typed, limit, kinds, lambda text: False)
            assert [(s.text, s.match) for s in found] == oracle.suggest_all(typed, limit, kinds)
            for each in found:
                marked = fold(each.text[slice(*each.highlight)])
                allowed = edits_to_prefix(fold(typed), fold(each.text)) * (each.match == "typo")
                assert edits_to_prefix(fold(typed) + "$$$", marked + "$$$") == allowed


@pytest.mark.parametrize("length", [4, 6, 7, 8, 9, 10, 12])
@pytest.mark.parametrize("crowd", [0, 40])
def test_every_pair_of_edits_is_found_in_a_leaf_and_along_nodes(length, crowd):
    text = "abcdefghijklmnop"
    others = [f"{text} {number}" for number in range(crowd)]
    index = Index(EXACT, [(text, text, 2), *((other, other, 1) for other in others)])
    index.add_kinds(["typo"])

    def edited(typed):
        for at in range(len(typed)):
            before, after = typed[:at], typed[at:]
            yield from (before + "x" + after, before + "x" + after[1:], before + after[1:])
            yield before + after[1:2] + after[:1] + after[2:]

    for typed in {twice for once in edited(text[:length]) for twice in [once, *edited(once)]}:
        found = []
        index.fill(found, typed, 1, ["typo"], lambda text: False)
        wanted = 1 <= edits_to_prefix(typed, text) <= min(len(typed) // 4, 2)
        assert texts(found) == [text] * wanted, typed


def test_a_word_that_repeats_does_not_crowd_others_out():
    rows = {"a" + " b" * 60: 9, "c b": 2, "d b": 1}
    index = Index(FOLDED, [(text, text, count) for text, count in rows.items()])
    index.add_kinds(["word"])
    index.fill(found := [], "b", 3, ["word"], lambda text: False)
    assert texts(found) == list(rows)


def test_a_long_shared_prefix_needs_no_recursion():
    stem = "x" * 250
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(150)
    try:
        index = Index(EXACT, [(f"{stem}{n}", f"{stem}{n}", n) for n in range(1, 500)])
        index.update([(f"{stem}{n}", f"{stem}{n}", 0) for n in range(4, 500)])
    finally:
        sys.setrecursionlimit(limit)
    assert [each.count for each in index.starting_with(stem, 10)] == [3, 2, 1]


def test_removing_everything_frees_every_cell():
    rows = [" ".join(words) for words in product(["abcd", "abce", "xbcdy"], repeat=5)]
    index = Index(FOLDED, [(text, text, 1) for text in rows])
    index.add_kinds(KINDS)
    index.update([(text, text, 0) for text in rows])
    for trie in (index._trie, index._words._trie, index._tails._trie):
        assert list(trie.cells) == [""]
    assert not index._typos._stems and not index._typos._initials


def test_sorting_in_batches_equals_sorting():
    draw = random.Random(1)
    entries = [f"{draw.random()}é" for _ in range(70_000)]
    assert [entry for batch in sort_in_batches(entries) for entry in batch] == sorted(entries)


def test_readers_never_miss_a_sentence_while_nodes_burst_and_collapse():
    index = Index(EXACT, [("abc stay", "abc stay", 100)])
    crowd = [f"ab{a}{b}" for a in "bcd" for b in range(30)]
    done, seen = threading.Event(), set()

    def read():
        while not done.is_set():
            seen.update(tuple(texts(index.starting_with(p, 1))) for p in ("a", "abc", "abc sta"))

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    reader = threading.Thread(target=read)
    reader.start()
    try:
        for weight in [1, 0] * 1000:
            index.update([(text, text, weight) for text in crowd])
    finally:
        done.set()
        reader.join()
        sys.setswitchinterval(interval)
    assert seen == {("abc stay",)}
