"""What people type, and what they should get. tests/unit/test_index.py has the oracle's view."""

import json
from pathlib import Path

import pytest

from autocomplete import Autocomplete, InvalidInputError
from tests.conftest import SAMPLES, pairs, texts
from tests.support.processes import eventually

CASES = json.loads((SAMPLES / "cases/loose.json").read_text(encoding="utf-8"))
KINDS = "prefix,word,typo,tail"


@pytest.fixture(params=["overlay", "segment"])
def shop(request, memory):
    def stock(rows, **settings):
        rows = dict.fromkeys(rows, 5) if isinstance(rows, list) else rows
        if request.param == "segment":  # A new kind of match makes a new segment.
            memory.commit_many(rows)
        memory.configure(**{"matches": KINDS, **settings})
        if request.param == "overlay":
            memory.commit_many(rows)
        return memory

    return stock


def marked(suggestion):
    return [suggestion.text[start:end] for start, end in suggestion.highlights]


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_loose_cases(memory, case):
    memory.configure(**case["settings"])
    memory.block(case.get("blocks", []))
    memory.allow(case.get("allow", []))
    memory.set_synonyms(case.get("synonyms", []))
    memory.commit_many([tuple(row) for row in case["rows"]])
    found = texts(memory.suggest(case["prefix"], case["limit"]))
    assert found == case.get("expect", found)
    assert set(found) >= set(case.get("contains", []))
    assert not set(found) & set(case.get("absent", []))


@pytest.mark.parametrize(
    ("typed", "text", "kind", "marks"),
    [
        ("curtains lin", "Linen Curtains", "word", ["Lin", "Curtains"]),
        ("boots wide fe", "boots for wide feet", "word", ["boots", "wide fe"]),
        ("blue", "shirt (blue)", "word", ["blue"]),
        ("dc", "ac/dc poster", "word", ["dc"]),
        ("case", "snake_case", "word", ["case"]),
        ("lunchb", "steel lunch box", "word", ["lunch b"]),
        ("rain coat", "yellow raincoat", "word", ["raincoat"]),
        ("v neck", "red V-neck", "word", ["V-neck"]),
        ("kx410", "filter kx-410", "word", ["kx-410"]),
        ("耳机 无线", "无线蓝牙耳机", "word", ["无线", "耳机"]),
        ("けーす", "スマホケース", "word", ["ケース"]),
        ("วิ่ง", "รองเท้าวิ่งผู้ชาย", "word", ["วิ่ง"]),
        ("strasse gro", "Große Straße", "word", ["Gro", "Straße"]),
        ("oka d", "oak desk", "typo", ["oak d"]),
        ("oak deks", "oak desk", "typo", ["oak desk"]),
        ("walet leath", "leather wallet", "typo", ["leath", "wallet"]),
        ("lether walet", "leather wallet", "typo", ["leather wallet"]),
        ("fotograph", "old photograph", "typo", ["photograph"]),
        ("filtr kx-410", "filter kx-410", "typo", ["filter kx-410"]),
        ("наутбук", "игровой ноутбук", "typo", ["ноутбук"]),
        ("👍", "👍🏽 sticker", "prefix", ["👍🏽"]),
        ("👍", "sticker 👍🏽", "word", ["👍🏽"]),
        ("क", "किताब", "prefix", ["कि"]),
        ("क", "नई किताब", "word", ["कि"]),
        ("🇩", "🇩🇪 flag", "prefix", ["🇩🇪"]),
        ("كتاب", "کتاب فارسی", "prefix", ["کتاب"]),
        ("ايران", "ایران", "prefix", ["ایران"]),
    ],
)
def test_what_is_found_and_marked(shop, typed, text, kind, marks):
    found = shop([text]).suggest(typed)[0]
    assert (found.text, found.match, marked(found)) == (text, kind, marks)
    assert found.highlight == found.highlights[0]


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        ("kx-410", "kx-470"),
        ("kx410", "kx470 filter"),
        ("iphone 15 ", "iphone 15s"),
        ("iphone 14", "iphone 15"),
        ("lego 7519 ", "lego 75192"),
        ("1 2 ", "12"),
        ("size 35", "size 3.5"),
        ("desk oak", "desktop oak"),
        ("ask", "flask"),
        ("oak oak", "oak desk"),
        ("机耳", "无线蓝牙耳机"),
        ("无线蓝芽耳机", "无线蓝牙耳机"),
        ("c++ b", "c book"),
    ],
)
def test_what_is_not_found(shop, typed, text):
    assert shop([text], matches="prefix,word,typo").suggest(typed) == []


def test_without_word_a_typo_match_starts_at_the_start(shop):
    history = shop(["leather wallet", "e-bike"], matches="prefix,typo")
    assert texts(history.suggest("leather walet")) == ["leather wallet"]
    assert texts(history.suggest("ebike")) == ["e-bike"]
    assert history.suggest("walet") == []


def test_tails_repeat_no_word_and_stand_back(shop):
    history = shop(["green kettle", "grey mug", "oak desk", "pine door"])
    assert texts(history.suggest("kettle gr", 10)) == ["green kettle"]
    assert texts(history.suggest("kettle gr", 10, matches=["tail"])) == ["kettle grey mug"]
    assert texts(history.suggest("oak d")) == ["oak desk", "oak door"]
    assert texts(history.suggest("oak ")) == ["oak desk"]


@pytest.mark.parametrize(
    ("languages", "typed", "text"),
    [
        ("en", "running shoes ", "run shoe"),
        ("en", "berries jam", "berry jam"),
        ("de", "stuhle ", "Stühle"),
        ("de", "steuerpruefung", "Steuerprüfung"),
        ("de", "müller", "Mueller Milch"),
        ("de", "salz & pf", "salz und pfeffer"),
        ("en", "black&d", "black and decker"),
        ("ru", "красные платья ", "красное платье"),
        ("en,ru", "шзрщ", "iphone"),
        ("ru", "rhjcc", "кроссовки"),
        ("he", "akuo", "שלום"),
        ("ko", "rlacl", "김치"),
    ],
)
def test_what_a_language_adds(shop, languages, typed, text):
    history = shop([text], matches="prefix,word", languages=languages)
    assert texts(history.suggest(typed)) == [text]
    history.configure(languages=None)
    assert texts(history.suggest(typed)) == ([text] if typed == "stuhle " else [])


def test_ue_is_not_u_and_unknown_languages_are_refused(shop):
    history = shop(["mull"], matches="prefix", languages="de")
    assert history.suggest("muell") == []
    with pytest.raises(InvalidInputError, match="ISO 639-1"):
        history.configure(languages="german")


def test_synonyms_find_each_other_at_once_in_every_process(url):
    with Autocomplete(url) as history, Autocomplete(url) as other:
        history.commit_many({"sofa bed": 9, "couch cover": 2, "sofabed": 5, "nyc map": 1})
        assert history.set_synonyms([["Sofa", "couch"], ["nyc", "new york city"]]) == 2
        assert texts(history.suggest("couch")) == ["couch cover", "sofa bed"]
        eventually(lambda: texts(other.suggest("new york city m")) == ["nyc map"])
        assert other.synonyms() == [["Sofa", "couch"], ["nyc", "new york city"]]
        history.set_synonyms([])
        assert texts(history.suggest("couch")) == ["couch cover"]


def test_synonyms_from_a_solr_file(shop):
    history = shop(["red boot", "red shoe", "tv stand", "a,b test"], matches="prefix,word")
    lines = ["\ufeff# Comment", "", "shoe => shoe, boot", "Television,TV,,", ",,", r"a\,b, split"]
    Path("synonyms.txt").write_text("\r\n".join(lines), "utf-8")
    assert history.set_synonyms("synonyms.txt") == 3
    assert texts(history.suggest("shoe")) == ["red boot", "red shoe"]
    assert texts(history.suggest("boot")) == ["red boot"]
    assert texts(history.suggest("stand television")) == ["tv stand"]
    assert texts(history.suggest("split t")) == ["a,b test"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a, b\nsofa;couch\n", "line 2: A group needs two texts. Separate them with a comma"),
        ("a => b => c", "line 1: .* at most one"),
        ("a =>", "line 1"),
        ("# Nothing\n", "holds no synonyms"),
    ],
)
def test_a_bad_synonym_file_changes_nothing(memory, content, message):
    memory.set_synonyms([["sofa", "couch"]])
    Path("bad.txt").write_text(content)
    with pytest.raises(InvalidInputError, match=message):
        memory.set_synonyms("bad.txt")
    with pytest.raises(InvalidInputError, match="Group 1: A group is a list"):
        memory.set_synonyms(["sofa", "couch"])
    assert memory.synonyms() == [["sofa", "couch"]]


def test_relevance_weighs_counts_and_explains_the_score(shop):
    history = shop({"vacuum cleaner": 900, "vaccum": 4, "oak desk": 900, "desk fan": 1})
    assert texts(history.suggest("vacc")) == ["vaccum", "vacuum cleaner"]
    assert history.explain("vacuum cleaner", prefix="vacc").score is None
    history.configure(ranking="relevance")
    assert pairs(history.suggest("vacc")) == [("vacuum cleaner", 900), ("vaccum", 4)]
    assert texts(history.suggest("desk"))[:2] == ["oak desk", "desk fan"]
    explained = history.explain("vacuum cleaner", prefix="vacc")
    assert (explained.match, explained.place, explained.rank) == ("typo", 1, None)
    assert explained.score.weights == {"length": 14**-0.5, "edits": 0.02}
    assert explained.score.total == pytest.approx(900 * 14**-0.5 * 0.02)
    assert history.explain("big oak desk", prefix="big oak d").match == "tail"
    assert "no kind of match" in history.explain("oak desk", prefix="elm").reason


def test_under_relevance_a_pin_lifts_all_but_a_typo(shop):
    history = shop({"desk fan": 900, "oak desk": 1, "disk drive": 1}, ranking="relevance")
    history.pin("oak desk")
    history.pin("disk drive")
    assert texts(history.suggest("desk")) == ["oak desk", "desk fan", "disk drive"]


@pytest.mark.parametrize(
    ("common", "rare", "twins"),
    [
        ("t-shirt", "t shirt", True),
        ("tshirt", "t-shirt", True),
        ("garden hose", "garden hoses", True),
        ("garden hose", "hose, garden", True),
        ("salt & pepper", "salt and pepper", True),
        ("mattress", "matress", True),
        ("mattress", "mattres", True),
        ("café", "cafe", True),
        ("tablet", "table", False),
        ("table", "cable", False),
        ("planet", "plant", False),
        ("c++", "c#", False),
        ("phone 14", "phone 15", False),
        ("size 1.5", "size 15", False),
        ("size 1/2", "size 12", False),
        ("2 for 1", "1 for 2", False),
        ("$5 gift", "€5 gift", False),
        ("耳机", "机耳", False),
    ],
)
def test_twins_take_one_place_and_keep_their_counts(memory, common, rare, twins):
    memory.configure(merge_similar=True, languages="en")
    memory.commit_many({common: 100, rare: 3, "zebra": 2, "zoo": 1})
    expected = [(common, 100), *[(rare, 3)] * (not twins), ("zebra", 2), ("zoo", 1)]
    assert pairs(memory.suggest("")) == expected[:3]
    assert memory.explain(rare, prefix="").sentence.count == 3
    assert (f'Merged with "{common}"' in memory.explain(rare, prefix="").reason) == twins


def test_a_spelling_that_is_not_rare_is_no_twin(shop):
    history = shop({"mattress": 100, "matress": 30}, merge_similar=True)
    assert texts(history.suggest("mat")) == ["mattress", "matress"]


def test_the_most_searched_twin_is_shown_also_where_only_another_starts_with_the_prefix(shop):
    rows = {"e-bike": 900, "ebike": 4, "ebike lock": 3, "ebike bag": 2, "ebike rack": 1}
    history = shop(rows, merge_similar=True)
    assert texts(history.suggest("ebike")) == ["e-bike", "ebike lock", "ebike bag"]
    history.pin("ebike")
    assert texts(history.suggest("ebike")) == ["ebike", "ebike lock", "ebike bag"]


def test_an_exact_collection_has_the_kinds_too(memory):
    memory.create_collection("c", "exact", matches=KINDS)
    memory.commit("Big\tCafé Table", "c")
    assert [s.match for t in ("Table Bi", "Cafe T") for s in memory.suggest(t, 1, "c")] == [
        "word",
        "typo",
    ]
