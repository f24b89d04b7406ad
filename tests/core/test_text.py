import json
import sys
import unicodedata

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from autocomplete import InvalidInputError
from autocomplete.core import text as text_rules
from autocomplete.core import unicode14
from autocomplete.core.counts import Contribution
from autocomplete.core.decay import Decay
from autocomplete.core.sentence_rows import from_row, to_row
from autocomplete.core.sentences import StoredSentence
from autocomplete.core.text import EXACT, FOLDED
from autocomplete.features.matching import words
from tests.conftest import SAMPLES, texts

CASES = json.loads((SAMPLES / "cases/matching.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_matching_cases(memory, case):
    memory.commit_many([tuple(row) for row in case["rows"]])
    assert texts(memory.suggest(case["prefix"])) == case["expect"]


@pytest.mark.parametrize(
    ("typed", "text", "marked"),
    [
        ("massb", "Maßband", "Maßb"),
        ("mas", "Maßband", "Maß"),
        ("oeu", "Œuvre", "Œu"),
        ("ISI", "ısıtıcı", "ısı"),
        ("елк", "Ёлка", "Ёлк"),
        ("viet", "Việt Nam", "Việt"),
        ("da n", "Đà Nẵng", "Đà N"),
        ("של", "שָׁלוֹם", unicodedata.normalize("NFC", "שָׁל")),
        ("ﾊﾟﾝ", "パン粉", "パン"),
        ("パ", "ﾊﾟﾝ粉", "ﾊﾟ"),
        ("간", "가나다", "가나"),
        ("고", "과자", "과"),
        ("달", "닭갈비", "닭"),
        ("ㄱ", "김치", "김"),
        ("❤ s", "❤️ stickers", "❤️ s"),
        ("a b", "a ™ b", "a ™ b"),
        ("  oak \u00a0 d", "oak desk", "oak d"),
        ('27"', "27” monitor", "27”"),
        ("fin", "ﬁne art", "ﬁn"),
    ],
)
def test_what_matches_and_what_is_marked(memory, typed, text, marked):
    memory.commit(text)
    [found] = memory.suggest(typed)
    assert found.text[slice(*found.highlight)] == marked


@pytest.mark.parametrize(
    ("typed", "text"), [("маи", "майка"), ("ハ", "パン"), ("कि", "काम"), ("ab", "a-b"), ("1", "2")]
)
def test_marks_that_make_another_letter_stay(memory, typed, text):
    memory.commit(text)
    assert memory.suggest(typed) == []


@pytest.mark.parametrize("matching", [FOLDED, EXACT])
@pytest.mark.parametrize(
    "text", ["", "x" * 257, "a\0", "a\x1b[0m", "a\x7f", "\x9b", "\ud800", None, 7]
)
def test_bad_text_is_refused(matching, text):
    with pytest.raises(InvalidInputError):
        matching.clean(text)


def test_cleaning():
    assert FOLDED.clean("\ufeff  Cafe\u0301\t\n ta\u00adble\u200b ") == "Café table"
    assert FOLDED.clean("e\u0301" * 256) == "é" * 256
    assert EXACT.clean(" a\t") == " a\t"
    with pytest.raises(InvalidInputError, match="empty"):
        FOLDED.clean(" \u200b \u200d")


def test_every_character_folds_as_its_key_does_and_keeps_the_key_short():
    for code in range(0x20, min(sys.maxunicode, 0x20000)):
        if (character := chr(code)).isprintable() and not character.isspace():
            text = FOLDED.clean(f"x{character}x")
            assert FOLDED.fold(text) == FOLDED.fold(text.casefold())
            assert len(character.casefold().encode()) <= 6  # 256 of them fit a Postgres index.


@given(st.text(st.characters(exclude_categories=["Cc", "Cs"]), min_size=1, max_size=20))
def test_a_sentence_matches_each_of_its_own_prefixes(raw):
    text = FOLDED.clean("x" + raw.replace("ﾞ", "").replace("ﾟ", ""))
    assert FOLDED.clean(text) == text
    for end in range(len(text) + 1):
        assert (FOLDED.fold(text) + " ").startswith(FOLDED.fold_prefix(text[:end]))


@given(st.lists(st.tuples(st.integers(0, 15), st.integers(1, 60)), min_size=1, max_size=40))
def test_a_spelling_with_over_half_the_count_is_shown(uses):
    sentence, totals = StoredSentence(key="key", text="key"), {}
    for spelling, count in uses:
        sentence.add(Contribution.of("key", f"spelling {spelling}", learned=count), Decay(None, 0))
        sentence = from_row(to_row(sentence))
        totals[spelling] = totals.get(spelling, 0) + count
        leader = max(totals, key=totals.get)
        if 2 * totals[leader] > sum(totals.values()):
            assert sentence.text == f"spelling {leader}"


@pytest.mark.skipif(unicodedata.unidata_version != "14.0.0", reason="It is the oracle here.")
def test_keys_follow_unicode_14_and_touch_no_later_character():
    for code in [*range(0xD800), *range(0xE000, 0x30000), *range(0xE0000, 0xE0200)]:
        character = chr(code)
        if unicodedata.category(character) == "Cn":
            assert not unicode14._SETTLED.match(character)
            continue
        assert unicode14.casefold(f"é{character}") == f"é{character}".casefold()
        assert unicode14.is_format(character) == (unicodedata.category(character) == "Cf")
        for text in (f"e\u0301{character}\u0323", unicodedata.normalize("NFD", character)):
            assert unicode14.compose(text) == unicodedata.normalize("NFC", text)


def test_the_quick_way_to_locate_knows_every_character_that_folds_to_nothing():
    for character in map(
        chr, [*range(0x21, 0xD800), *range(0xE000, 0x20000), *range(0xE0000, 0xE0200)]
    ):
        if not character.isspace() and len(FOLDED.fold(f"x{character}x")) < 3:
            assert text_rules._SHRINKING.match(character), f"U+{ord(character):04X}"


def test_the_quick_ways_agree_with_the_slow_patterns():
    for character in map(chr, range(0x20, 0xA000)):
        assert text_rules._UNCOMMON.match(character) or not text_rules._IRREGULAR.match(character)
        for text in (f"a{character}b", f"é {character}, 1") if character < "\u1000" else ():
            assert words.typed_words(text) == words._TYPED_WORD.findall(text), text


_MARKED = "ab é\u0301\u200d\u094dकि한ㄱﬁß™ﾊﾟ👩🇩🇪"


@given(st.text(_MARKED, min_size=1, max_size=12), st.sampled_from([FOLDED, EXACT]))
def test_a_highlight_is_the_fewest_whole_graphemes_that_hold_the_prefix(raw, matching):
    text = matching.clean(f"x{raw}x")
    folded = matching.fold(text)
    ends = [found.end() for found in regex.finditer(r"\X", text)]
    for length in range(1, len(folded) + 1):
        enough = [end for end in ends if len(matching.fold_unchecked(text[:end])) >= length]
        _, end = text_rules.highlight(matching, text, folded, 0, length)
        assert end in enough
        assert matching.fold_unchecked(text[:end]) == matching.fold_unchecked(text[: enough[0]])
