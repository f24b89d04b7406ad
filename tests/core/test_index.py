"""The pure index against the oracle, on small alphabets so that many sentences share a prefix."""

import random
import sys
import threading
from itertools import product

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from autocomplete.core.entries import FeedRow
from autocomplete.core.index import trie
from autocomplete.core.index.collection_index import CollectionIndex
from autocomplete.core.rules import Rules, index_entries_of
from autocomplete.core.settings import CollectionSettings
from autocomplete.core.text import EXACT, FOLDED
from autocomplete.features.matching import alignment, corrections, expansion, lookup, tails
from tests.conftest import pairs, texts
from tests.support.language_model import fold
from tests.support.matching import edits_between, fit, words
from tests.support.oracle import Oracle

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


class IndexUnderTest:
    """An index with its rules."""

    def __init__(self, counts, kinds=("prefix",), matching=FOLDED, frozen=True, **settings):
        """With all of the sentences in the segment, or in the overlay."""
        self.rules = Rules(matching, CollectionSettings(matches=list(kinds), **settings))
        rows = [self.row(text, count) for text, count in dict(counts).items()]
        self.index = CollectionIndex.of(self.rules, rows if frozen else ())
        self.update({} if frozen else counts)

    @staticmethod
    def row(text, count):
        return FeedRow(text, None, count, 0, 0, False, 1)

    def index_entries(self, text, count):
        return index_entries_of(self.row(text, count), self.rules, self.rules.ranking, 0)

    def update(self, counts):
        for text, count in dict(counts).items():
            self.index.set(text, self.index_entries(text, count))

    def suggest(self, typed, limit=10, kinds=None):
        kinds = list(kinds or self.rules.settings.matches)
        found = self.index.searcher.suggest(typed, limit, kinds, self.rules)
        if kinds == ["prefix"] and self.rules.settings.allows_plain_lookup:
            assert list(map(repr, self.index.starting_with(typed, limit))) == list(map(repr, found))
        return found


def change(draw, oracle, cache, letters, longest):
    """One batch: mostly growth, or mostly loss."""
    losing, changed = draw.random() < 0.4, {}
    for _ in range(draw.choice([1, 1, 5, 60, 300])):
        known = list(oracle.entries) if losing or draw.random() < 0.3 else ()
        text = draw.choice(known) if known else sentence(draw, letters, longest)
        if known and not losing and draw.random() < 0.7:  # A misspelling, or a fragment.
            slipped = draw.choice([mistype(draw, text, letters), text[:-1]])
            text = " ".join(slipped.split()) or text
        count = draw.choice([1, 1, draw.randint(1, 9), draw.randint(1, 9), draw.randint(30, 300)])
        changed[text] = 0 if losing and draw.random() < 0.9 else count
        oracle.set_count(text, changed[text]) if changed[text] else oracle.delete(text)
    cache.update(changed)


@pytest.fixture(autouse=True, scope="module")
def small_leaves():
    """So that these few sentences make a deep trie."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(trie, "LEAF", 11)
        yield


@given(st.integers())
@settings(max_examples=15)
def test_prefix_matches_follow_updates(seed):
    draw, oracle = random.Random(seed), Oracle()
    letters = draw.choice(["ab", "aáà", "abcdefghijklmn"])
    cache = IndexUnderTest({})
    for step in range(14):
        change(draw, oracle, cache, letters, 4)
        visible = [(fold(text), text, count) for text, count in oracle.visible()]
        assert len(cache.index) == len(visible)
        fresh = IndexUnderTest(oracle.visible())
        for typed in sorted({sentence(draw, letters, 4)[: draw.randrange(7)] for _ in range(25)}):
            matching = [each[1:] for each in visible if each[0].startswith(fold(typed))]
            assert pairs(cache.suggest(typed)) == pairs(fresh.suggest(typed)) == matching[:10]
            for each in (cache, fresh):
                assert pairs(each.index.starting_with(typed, 3)) == matching[:3]
            for rank, (text, count) in list(enumerate(matching, 1))[::37]:
                assert cache.index.rank(cache.index_entries(text, count).entry, typed) == rank
        cache = fresh if step % 5 == 4 else cache


def as_people_type(draw, text, letters):
    parts = text.split(" ")
    parts = draw.sample(parts, draw.randint(1, len(parts))) if draw.random() < 0.5 else parts
    typed = draw.choice([" ", " ", "", "-"]).join(parts)[: draw.randint(2, 16)]
    for _ in range(draw.choice([0, 0, 1, 1, 2])):
        typed = mistype(draw, typed, f"{letters} ")
    return FOLDED.clean_prefix(typed + draw.choice(["", "", " "]))


@pytest.mark.parametrize("ranking", ["count", "relevance"])
@pytest.mark.parametrize("kinds", [["word"], ["typo"], ["tail"], KINDS], ids="+".join)
@given(seed=st.integers())
@settings(max_examples=6, phases=[Phase.generate])  # A seed does not shrink.
@pytest.mark.slow
def test_each_kind_follows_updates(kinds, ranking, seed):
    draw, oracle = random.Random(seed), Oracle()
    letters, longest = draw.choice([("abc", 5), ("abéecd", 9), ("aджა", 5), ("abcde", 3)])
    cache = IndexUnderTest({}, kinds, ranking=ranking)
    with pytest.MonkeyPatch.context() as patch:  # The oracle has no caps, and one alphabet.
        patch.setattr(lookup, "MAX_CANDIDATES", 10**9)
        patch.setattr(lookup, "MAX_READ", 10**9)
        patch.setattr(lookup, "MAX_TIED", 10**9)
        patch.setattr(tails, "MAX_STEPS", 10**9)
        patch.setattr(corrections, "_ALPHABET_SIZE", 0x3000)
        for step in range(4):
            change(draw, oracle, cache, letters, longest)
            cache = IndexUnderTest(oracle.visible(), kinds, ranking=ranking) if step == 2 else cache
            for _ in range(6):
                typed = as_people_type(draw, draw.choice([*oracle.entries, "abca"]), letters)
                limit = draw.choice([3, 10])
                found = cache.suggest(typed, limit)
                expected = oracle.suggest_all(typed, limit, kinds, ranking)
                assert [(each.text, each.match) for each in found] == expected, typed
                for each in found:
                    marked = words(fold(" ".join(each.text[a:b] for a, b in each.highlights)))
                    if each.match != "typo":
                        assert sorted("".join(marked)) == sorted("".join(words(fold(typed))))


@pytest.mark.parametrize("length", [4, 7, 8, 12, 20])
@pytest.mark.parametrize("frozen", [True, False])
def test_every_edit_is_found_among_many_and_two_unless_both_come_early(length, frozen, monkeypatch):
    monkeypatch.setattr(expansion, "MAX_TERMS_SCANNED", 0)
    text = "abcdefghijklmnopqrstuvw"
    others = [f"{text[:3]}zzzzzzzzz{number} zz" for number in range(100)]
    cache = IndexUnderTest({f"z {text}": 2} | dict.fromkeys(others, 1), KINDS[1:3], EXACT, frozen)

    def edited(typed):
        for at in range(len(typed)):
            before, after = typed[:at], typed[at:]
            yield from (before + "x" + after, before + "x" + after[1:], before + after[1:])
            yield before + after[1:2] + after[:1] + after[2:]

    once = sorted(set(edited(text[:length])))
    twice = sorted({again for each in once for again in edited(each)})
    for typed in once + random.Random(0).sample(twice, 60):
        edits, _ = fit(typed, text) or (3, None)
        early = min(edits_between(typed[:5], text[:end]) for end in (4, 5, 6))
        if early < 2 or edits > 2:
            wanted = edits <= min(len(typed) // 4, 2)
            assert (texts(cache.suggest(typed, 1)) == [f"z {text}"]) == wanted, typed


@pytest.mark.parametrize("frozen", [True, False])
def test_a_word_that_repeats_does_not_crowd_others_out(frozen):
    rows = {"a" + " b" * 60: 9, "c b": 2, "d b": 1}
    assert texts(IndexUnderTest(rows, ["word"], frozen=frozen).suggest("b")) == list(rows)


@pytest.mark.parametrize("typed", ["the the", "the coronavirussymptom", "symptoms teh"])
def test_a_rare_match_is_found_behind_thousands_that_nearly_fit(typed):
    rows = {f"the coronavirus {number}": 9 for number in range(3000)}
    rare = "the coronavirus symptoms of the"
    assert texts(IndexUnderTest(rows | {rare: 1}, KINDS[:3]).suggest(typed, 1)) == [rare]


def test_the_work_on_a_hopeless_question_is_bounded(monkeypatch):
    cache = IndexUnderTest({f"ba {number} bb": 1 for number in range(5000)}, KINDS[:2])
    tried, align = [], alignment.align
    monkeypatch.setattr(lookup, "align", lambda *a, **k: tried.append(1) or align(*a, **k))
    assert cache.suggest("ba bb b") == []
    assert 0 < len(tried) <= 2 * lookup.MAX_CANDIDATES


def test_words_that_can_be_joined_in_countless_ways_do_not_stall_a_look_up():
    draw = random.Random(0)
    rows = {" ".join(draw.choices(["a", "aa", "aaa"], k=50)): 1 for _ in range(300)}
    cache = IndexUnderTest(rows | {"1inch " * 40 + "end": 1}, KINDS)
    assert cache.suggest("1inch" * 40 + "zz") == []
    assert len(cache.suggest("a" * 60)) == 10


def test_masking_most_of_a_wide_prefix_brings_up_the_rest():
    stem = "x" * 250
    cache = IndexUnderTest({f"{stem}{n}": n for n in range(1, 5000)}, matching=EXACT)
    cache.update({f"{stem}{n}": 0 for n in range(4, 5000)})
    assert [each.count for each in cache.suggest(stem)] == [3, 2, 1]


def test_many_sentences_with_one_folded_form_stay_apart():
    rows = {"".join(letters): 1 for letters in product("eéèê", repeat=4)}
    cache = IndexUnderTest(rows)
    cache.update(dict.fromkeys(sorted(rows)[:-2], 0))
    assert texts(cache.suggest("eeee")) == sorted(rows)[-2:]


def test_removing_everything_empties_the_overlays_and_still_makes_a_segment_due():
    rows = [" ".join(words) for words in product(["abcd", "abce", "xbcdy"], repeat=5)]
    cache = IndexUnderTest(dict.fromkeys(rows, 1), KINDS, frozen=False)
    cache.update(dict.fromkeys(rows, 0))
    scope = cache.index.searcher._all
    assert ([*scope.sentences.overlay], scope.model.counts.total) == ([], 0)
    assert (scope._changed, cache.index.changes) == ({}, len(rows))


def test_readers_never_miss_a_sentence_that_moves_to_the_overlay_or_between_chunks():
    crowd = [f"ab{a}{b} stay" for a in "bcd" for b in range(40)]
    done, seen, caches = threading.Event(), set(), [IndexUnderTest({"abc stay": 100}, KINDS[:2])]

    def read():
        while not done.is_set():
            for typed in ("a", "abc sta", "sta"):
                seen.add(tuple(texts(caches[-1].suggest(typed, 1))))

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    reader = threading.Thread(target=read)
    reader.start()
    try:
        for round_ in range(200):
            caches[0] = cache = IndexUnderTest({"abc stay": 100}, KINDS[:2])
            cache.update({"abc stay": 101})
            for count in (1, 0) if round_ % 20 == 0 else ():
                cache.update(dict.fromkeys(crowd, count))
    finally:
        done.set()
        reader.join()
        sys.setswitchinterval(interval)
    assert seen == {("abc stay",)}


@given(st.integers())
@settings(max_examples=10, phases=[Phase.generate])
def test_top_lists_follow_each_single_change(seed):
    draw = random.Random(seed)
    counts = {sentence(draw, "ab", 3): draw.randint(1, 50) for _ in range(200)}
    cache = IndexUnderTest(counts)
    for _ in range(120):
        leaders = sorted(counts, key=counts.get, reverse=True)[:12]
        text = draw.choice([draw.choice(leaders), sentence(draw, "abc", 3)])
        counts[text] = draw.choice([0, 0, 1, draw.randint(1, 50)])
        cache.update({text: counts[text]})
        ranked = sorted((-count, text) for text, count in counts.items() if count)
        for typed in [text[:end] for end in range(5)]:
            expected = [(text, -count) for count, text in ranked if text.startswith(typed)]
            assert pairs(cache.index.starting_with(typed, 10)) == expected[:10]
