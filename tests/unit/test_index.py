"""The pure index against the oracle, on small alphabets so that many sentences share a prefix."""

import random
import sys
import threading
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autocomplete.index.search import Index
from autocomplete.model.sentences import Entry, rank_of
from autocomplete.model.text import EXACT, FOLDED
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


def entry(text, count, matching=FOLDED):
    return Entry(rank_of(count, False), matching.fold(text), text, text, count) if count else None


def index_of(counts, kinds=(), matching=FOLDED, frozen=True):
    """With all of them in the segment, or in the overlay."""
    entries = [entry(text, count, matching) for text, count in dict(counts).items()]
    index = Index.of(matching, entries if frozen else (), kinds)
    for each in () if frozen else entries:
        index.set(each.key, each)
    return index


def update(index, counts):
    for text, count in dict(counts).items():
        index.set(text, entry(text, count, index.matching))


def build(oracle, kinds=()):
    return index_of(oracle.visible(), kinds)


def change(draw, oracle, index, letters, longest):
    """One batch: mostly growth, or mostly loss."""
    losing, changed = draw.random() < 0.4, {}
    for _ in range(draw.choice([1, 1, 5, 60, 300])):
        known = list(oracle.entries) if losing or draw.random() < 0.3 else ()
        text = draw.choice(known) if known else sentence(draw, letters, longest)
        changed[text] = 0 if losing and draw.random() < 0.9 else draw.randint(1, 9)
        oracle.set_count(text, changed[text]) if changed[text] else oracle.delete(text)
    update(index, changed)


@given(st.integers())
@settings(max_examples=15)
def test_prefix_matches_follow_updates(seed):
    draw, oracle = random.Random(seed), Oracle()
    letters = draw.choice(["ab", "aáà", "abcdefghijklmn"])
    index = build(oracle)
    for step in range(14):
        change(draw, oracle, index, letters, 4)
        visible = [(fold(text), text, count) for text, count in oracle.visible()]
        assert len(index) == len(visible)
        fresh = build(oracle)
        for typed in {sentence(draw, letters, 4)[: draw.randrange(7)] for _ in range(25)}:
            expected = [each[1:] for each in visible if each[0].startswith(fold(typed))][:10]
            assert pairs(index.starting_with(typed, 10)) == expected
            assert pairs(fresh.starting_with(typed, 10)) == expected
            matching = [each[1:] for each in visible if each[0].startswith(fold(typed))]
            for rank, (text, count) in list(enumerate(matching, 1))[::37]:
                assert index.rank(entry(text, count), typed) == rank
        index = fresh if step % 5 == 4 else index


@pytest.mark.parametrize("kinds", [["word"], ["typo"], ["tail"], KINDS])
@given(seed=st.integers())
@settings(max_examples=9)
def test_each_kind_follows_updates(kinds, seed):
    draw, oracle = random.Random(seed), Oracle()
    letters, longest = draw.choice([("ab", 6), ("abc", 5), ("abéecd", 7), ("aд中𝄞", 5)])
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
@pytest.mark.parametrize(("crowd", "frozen"), [(0, True), (40, True), (40, False)])
def test_every_pair_of_edits_is_found(length, crowd, frozen):
    text = "abcdefghijklmnop"
    others = [f"{text} {number}" for number in range(crowd)]
    index = index_of({text: 2} | dict.fromkeys(others, 1), ["typo"], EXACT, frozen)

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


@pytest.mark.parametrize("frozen", [True, False])
def test_a_word_that_repeats_does_not_crowd_others_out(frozen):
    rows = {"a" + " b" * 60: 9, "c b": 2, "d b": 1}
    index_of(rows, ["word"], frozen=frozen).fill(found := [], "b", 3, ["word"], lambda text: False)
    assert texts(found) == list(rows)


def test_masking_most_of_a_wide_prefix_brings_up_the_rest():
    stem = "x" * 250
    index = index_of({f"{stem}{n}": n for n in range(1, 5000)}, matching=EXACT)
    update(index, {f"{stem}{n}": 0 for n in range(4, 5000)})
    assert [each.count for each in index.starting_with(stem, 10)] == [3, 2, 1]


def test_many_sentences_with_one_folded_form_stay_apart():
    rows = {"".join(letters): 1 for letters in product("eéèê", repeat=4)}
    index = index_of(rows)
    update(index, dict.fromkeys(sorted(rows)[:-2], 0))
    assert texts(index.starting_with("eeee", 10)) == sorted(rows)[-2:]


def test_removing_everything_empties_the_overlays():
    rows = [" ".join(words) for words in product(["abcd", "abce", "xbcdy"], repeat=5)]
    index = index_of(dict.fromkeys(rows, 1), KINDS, frozen=False)
    update(index, dict.fromkeys(rows, 0))
    matchers = index._matchers
    for overlay in (
        index._sentences.overlay,
        matchers["word"]._overlay,
        matchers["tail"]._endings.overlay,
    ):
        assert [chunk.entries for chunk in overlay.chunks()] == [[]]


def test_readers_never_miss_a_sentence_that_moves_to_the_overlay_or_between_chunks():
    crowd = [f"ab{a}{b} stay" for a in "bcd" for b in range(40)]
    done, seen, indexes = threading.Event(), set(), [index_of({"abc stay": 100}, ["word"])]

    def read():
        while not done.is_set():
            for typed in ("a", "abc sta"):
                seen.add(tuple(texts(indexes[-1].starting_with(typed, 1))))
            indexes[-1].fill(found := [], "sta", 1, ["word"], lambda text: False)
            seen.add(tuple(texts(found)))

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    reader = threading.Thread(target=read)
    reader.start()
    try:
        for round_ in range(400):
            indexes[0] = index = index_of({"abc stay": 100}, ["word"])
            update(index, {"abc stay": 101})
            for count in (1, 0) if round_ % 20 == 0 else ():
                update(index, dict.fromkeys(crowd, count))
    finally:
        done.set()
        reader.join()
        sys.setswitchinterval(interval)
    assert seen == {("abc stay",)}
