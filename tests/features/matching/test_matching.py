"""What people type, and what they should get. tests/core/test_index.py has the oracle's view."""

import json
from pathlib import Path

import pytest

from autocomplete import Autocomplete, InvalidInputError
from tests.conftest import SAMPLES, marked, pairs, texts
from tests.support.processes import eventually

CASES = [
    case
    for name in ("loose.json", "loose-2.json", "loose-3.json")
    for case in json.loads((SAMPLES / "cases" / name).read_text(encoding="utf-8"))
]
KINDS = "prefix,word,typo,tail"
ADVISED = {"ranking": "relevance", "merge_similar": True, "languages": "en"}


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_loose_cases(memory, case):
    name = "products" if "items" in case else "default"
    if "items" in case:
        memory.create_collection(name, kind="items")
        memory.put_items(case["items"], name)
    memory.configure(name, **case["settings"])
    memory.block(case.get("blocks", []))
    memory.allow(case.get("allow", []))
    memory.set_synonyms(case.get("synonyms", []))
    memory.commit_many([tuple(row) for row in case.get("rows", [])])
    found = texts(memory.suggest(case["prefix"], case["limit"], name))
    assert "first" not in case or found[0] == case["first"]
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
        ("oak desk ", "oak desktop"),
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
    assert texts(history.suggest("kettle gre", 10, matches=["tail"])) == ["kettle grey mug"]
    history.commit("old oak door")
    assert texts(history.suggest("oak d")) == ["oak desk", "old oak door", "oak door"]
    history.delete("old oak door")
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
    history = shop({"vacuum cleaner": 9000, "vaccum": 4, "oak desk": 900, "desk fan": 1})
    assert texts(history.suggest("vacc")) == ["vaccum", "vacuum cleaner"]
    assert history.explain("vacuum cleaner", prefix="vacc").score is None
    history.configure(ranking="relevance")
    assert pairs(history.suggest("vacc")) == [("vacuum cleaner", 9000), ("vaccum", 4)]
    assert texts(history.suggest("desk"))[:2] == ["oak desk", "desk fan"]
    explained = history.explain("vacuum cleaner", prefix="vacc")
    assert (explained.match, explained.place, explained.rank) == ("typo", 1, None)
    assert explained.score.weights == {"smoothing": 1, "edits": 0.001}
    assert explained.score.total == pytest.approx(9)
    assert explained.reason.endswith(
        "It is as likely as a search with a count of 9,000. "
        "One in 1,000 who mean it would type this, because it needs a correction."
    )
    assert history.explain("big oak desk", prefix="big oak d").match == "tail"
    assert "no kind of match" in history.explain("oak desk", prefix="elm").reason


def test_under_relevance_a_pin_lifts_all_but_a_typo(shop):
    history = shop({"desk fan": 900, "oak desk": 1, "disk drive": 1}, ranking="relevance")
    history.pin("oak desk")
    history.pin("disk drive")
    assert texts(history.suggest("desk")) == ["oak desk", "desk fan", "disk drive"]


@pytest.mark.parametrize(
    ("common", "rare", "is_merged"),
    [
        ("t-shirt", "t shirt", True),
        ("tshirt", "t-shirt", True),
        ("garden hose", "garden hoses", True),
        ("garden hose", "hose, garden", False),
        ("twin bed", "twin bedding", False),
        ("steak knife", "steak knives", True),
        ("t-shirt", "tshirts", True),
        ("wine glass", "wine glasses", False),
        ("pijama niño", "pijama niña", False),
        ("pâte", "pâté", False),
        ("cafe", "café", False),
        ("planter", "planner", False),
        ("dessert", "desert", False),
        ("stripped", "striped", False),
        ("contracts", "contacts", False),
        ("headphones", "headphnes", True),
        ("lens +2.0", "lens -2.0", False),
        ("pole 6'", 'pole 6"', False),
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
def test_near_duplicates_take_one_place_and_keep_their_counts(memory, common, rare, is_merged):
    memory.configure(merge_similar=True, languages="en")
    memory.commit_many({common: 100, rare: 3, "zebra": 2, "zoo": 1})
    expected = [(common, 100), *[(rare, 3)] * (not is_merged), ("zebra", 2), ("zoo", 1)]
    assert pairs(memory.suggest("")) == expected[:3]
    assert memory.explain(rare, prefix="").sentence.count == 3
    assert (f'Merged with "{common}"' in memory.explain(rare, prefix="").reason) == is_merged


def test_a_spelling_that_is_not_rare_is_not_merged(shop):
    history = shop({"mattress": 100, "matress": 30}, merge_similar=True)
    assert texts(history.suggest("mat")) == ["mattress", "matress"]


def test_of_two_variants_the_one_that_fits_is_shown_unless_the_other_is_pinned(shop):
    history = shop({"e-bike": 900, "ebike": 4, "ebike lock": 9}, merge_similar=True)
    assert texts(history.suggest("e")) == ["e-bike", "ebike lock"]
    assert texts(history.suggest("ebi")) == ["ebike lock", "ebike"]
    history.configure(ranking="relevance")
    assert texts(history.suggest("ebi")) == ["ebike", "ebike lock"]
    history.pin("e-bike")
    assert texts(history.suggest("ebi")) == ["e-bike", "ebike lock"]
    assert texts(history.suggest("ebike")) == ["e-bike", "ebike lock", "ebike"]


def test_a_misspelling_that_fits_what_was_typed_is_shown_beside_its_correction(shop):
    history = shop({"mattress": 900, "matress": 6}, **ADVISED)
    assert texts(history.suggest("mat")) == ["mattress"]
    assert texts(history.suggest("matr")) == ["mattress", "matress"]


@pytest.mark.parametrize("limit", [1, 3])
@pytest.mark.parametrize("scope", [{}, {"tags": ["a"]}, {"prefer": ["b"]}], ids=str)
def test_a_sentence_that_is_typed_in_full_is_always_shown(memory, limit, scope):
    memory.configure(matches=KINDS, **ADVISED)
    rare = ["lamp", "Lamp Oil", "matress", "desk fans", "pâte", "ebike"]
    common = ["lamps", "lamp shade", "lamp post", "lamp base", "oil lamp", "mattress", "desk fan"]
    memory.commit_many([{"text": text, "tags": ["a"]} for text in rare])
    memory.commit_many(
        [{"text": text, "count": 900, "tags": ["a", "b"]} for text in [*common, "pâté", "e-bike"]]
    )
    for text in rare + common:
        found = texts(memory.suggest(text.lower(), limit, **scope))
        assert text in found and len(found) <= limit


def test_corrections_take_no_place_from_what_was_typed(shop):
    silk = ["silk scarf", "silk tie", "red silk"]
    history = shop({"milk": 10**9, "milk jug": 10**9} | dict.fromkeys(silk, 1), **ADVISED)
    assert sorted(texts(history.suggest("silk"))) == sorted(silk)


def test_in_a_large_collection_a_guess_needs_more_than_an_empty_place(shop):
    history = shop({"silk scarf": 50, "milk jug": 9000, "silt trap": 2}, **ADVISED)
    history.commit_many(f"item {number}" for number in range(1000))
    assert texts(history.suggest("silk")) == ["silk scarf"]
    assert 'only a guess, while "silk scarf"' in history.explain("silt trap", prefix="silk").reason
    assert texts(history.suggest("silx")) == ["silk scarf", "silt trap"]
    history.configure(ranking="count")
    assert texts(history.suggest("silk")) == ["silk scarf", "milk jug", "silt trap"]


@pytest.mark.parametrize(
    ("block", "hidden", "innocent"),
    [
        (
            "frak",
            ["fraaaak", "ffrrraaak off", "fr44aaak", "frakking", "frakked"],
            ["fraak", "fraked"],
        ),
        ("frak", ["fr-ak", "f_ra.k you", "fr/4k"], ["fr ak", "fr'ak", "off-rak"]),
        ("god", ["goooood"], ["good"]),
        ("hell", ["hellll", "he-ll"], ["he'll", "hello", "shelled"]),
        ("smege", ["smeging", "smeged"], ["smeger"]),
        ("snorg face", ["snorgface", "snorgfaces", "snorging face", "sn0rgface"], ["snorgfacet"]),
        ("the rapist", ["the rapists"], ["therapist"]),
    ],
)
def test_block_variants_hide_disguises_and_spare_innocent_words(memory, block, hidden, innocent):
    memory.commit_many(hidden + innocent)
    memory.block(block)
    memory.configure(block_variants=True)
    assert sorted(texts(memory.suggest("", 10))) == sorted(innocent)


def test_an_exact_collection_has_the_kinds_too(memory):
    memory.create_collection("c", "exact", matches=KINDS)
    memory.commit("Big\tCafé Table", "c")
    assert [s.match for t in ("Table Bi", "Cafe T") for s in memory.suggest(t, 1, "c")] == [
        "word",
        "typo",
    ]
