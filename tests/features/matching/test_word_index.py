"""The word index with every feature at once, against a look-up that aligns every sentence.

tests/core/test_index.py checks the alignment itself, with an oracle that knows no languages.
"""

import json
import random

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from autocomplete.core.entries import FeedRow
from autocomplete.core.index.collection_index import CollectionIndex, TagOptions
from autocomplete.core.rules import Rules, index_entries_of
from autocomplete.core.settings import CollectionSettings
from autocomplete.core.text import FOLDED
from autocomplete.features.matching import corrections, expansion, lookup, postings, word_index
from tests.core.test_index import KINDS, mistype

WORDS = """
    sofa sofas couch bed beds bedding sofabed lunch box boxes lunchbox knife knives for the and &
    air conditioner aircon regenjacke jacke Jacken AquaPure pure büro buero two 2 ii 27 27" inch 30
    x 40 30×40 rtx4060 4060 604-117-22 60411722 0427 1,7 1.70 .7 1/2 k&w kw 50+ 7q0 418
    7q0418 е27 e27 regen t-shirt 电饭锅 電視 电视柜
    土豆片 马铃薯 dian fan чоколада čokolada المكتبة مكتبة すまほけーす
""".split()
SYNONYMS = [["sofa", "couch"], ["aircon", "air conditioner"], ["土豆", "马铃薯"]]
TAGS = ["a", "b", "c"]


def row(draw, text, count):
    tags = {
        tag: {"seeded": draw.randint(1, count)} for tag in TAGS if count and draw.random() < 0.4
    }
    details = json.dumps({"tags": tags}) if tags else None
    pinned = count > 0 and draw.random() < 0.01
    return FeedRow(FOLDED.key(text), text, count, 0, 0, pinned, 1, details=details)


def every_entry(self, step, clauses):
    return lookup._merge([scope.sentences.ranked("") for scope in self._index.scopes])


@pytest.mark.parametrize("ranking", ["count", "relevance"])
@given(seed=st.integers())
@settings(max_examples=8, phases=[Phase.generate])  # A seed does not shrink.
@pytest.mark.slow
def test_postings_and_cutoffs_lose_no_match(ranking, seed):
    draw = random.Random(seed)
    words = draw.sample(WORDS, draw.choice([8, len(WORDS)]))
    chosen = CollectionSettings(
        matches=KINDS,
        ranking=ranking,
        merge_similar=draw.random() < 0.5,
        languages=["en", "de", "zh", "sr", "ar"],
    )
    rules = Rules(FOLDED, chosen, synonyms=SYNONYMS)

    def sentence():
        return " ".join(draw.choices(words, k=draw.randint(1, 4)))

    rows = [row(draw, sentence(), draw.choice([1, 5, 3000])) for _ in range(120)]
    rows = list({each.key: each for each in rows}.values())
    index = CollectionIndex.of(rules, rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lookup, "MAX_CANDIDATES", 10**9)
        patch.setattr(lookup, "MAX_READ", 10**9)
        patch.setattr(lookup, "MAX_TIED", 10**9)
        patch.setattr(lookup, "SMALL_COLLECTION", draw.choice([0, 1000]))
        patch.setattr(corrections, "_ALPHABET_SIZE", 0x3400)
        patch.setattr(word_index, "_MIN_CACHE_BYTES", draw.choice([0, 10**6]))
        for _ in range(25):
            text = draw.choice([sentence(), draw.choice(rows).text, draw.choice(rows).text.upper()])
            changed = row(draw, text, draw.choice([0, 1, 40, 5000]))
            index.set(changed.key, index_entries_of(changed, rules, rules.ranking, 0))
            typed = draw.choice([" ", " ", ""]).join(draw.choices(words, k=draw.randint(1, 3)))
            typed = typed[: draw.randint(2, 20)]
            typed = mistype(draw, typed, "aeo ") if draw.random() < 0.3 else typed
            question = (
                typed,
                draw.choice([3, 10]),
                KINDS,
                rules,
                TagOptions(draw.sample(TAGS, draw.choice([0, 0, 1, 3]))),
            )
            found = index.searcher.suggest(*question)
            with pytest.MonkeyPatch.context() as scanning:
                scanning.setattr(lookup.Lookup, "_candidates", every_entry)
                expected = index.searcher.suggest(*question)
            assert list(map(repr, found)) == list(map(repr, expected)), typed


@pytest.mark.parametrize("typed", ["rare co", "co rare", "rare cot", "rare cotage", "common raer"])
def test_a_rare_word_is_found_beside_one_whose_postings_are_cut_short(typed, monkeypatch):
    for module in (postings, expansion):
        monkeypatch.setattr(module, "MAX_POSTINGS", 8)
    texts = [f"{n} common cottage cot{letter}" for n, letter in enumerate("abcdefghijklmnopqrst")]
    texts += ["the rare cottage common co", "the rare lamp"]
    rows = [FeedRow(text, text, 100 - at, 0, 0, False, 1) for at, text in enumerate(texts)]
    rules = Rules(FOLDED, CollectionSettings(matches=["prefix", "word", "typo"]))
    index = CollectionIndex.of(rules, rows)
    searcher = index.searcher
    assert [each.text for each in searcher.suggest(typed, 3, KINDS, rules)] == [texts[-2]]
    assert len(searcher.suggest("cot", 10, ["word"], rules)) <= 8
