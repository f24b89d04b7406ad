"""Each rule of the analyser and of the query, by what it lets people find.

The cases are model-labelled.
"""

import subprocess
import sys

import pytest

from tests.conftest import marked, texts

SYNONYMS = [
    ["sofa", "couch"],
    ["battery", "accumulator"],
    ["aircon", "air conditioner"],
    ["土豆", "马铃薯"],
]

# These are written in two ways, each of which finds the other.
BOTH_WAYS = {
    "quantities": [
        ("en", 'monitor 27"', "monitor 27 inch"),
        ("en", "27in monitor", "27-inch monitor"),
        ("en", "2kg rice", "2 kilograms rice"),
        ("de", "27 Zoll", "27”"),
    ],
    "dimensions": [
        ("en", "frame 30×40", "frame 30 x 40"),
        ("en", "30x40cm frame", "30 × 40 cm frame"),
    ],
    "digit_groups": [
        ("en", "oil filter 604 117 22", "oil filter 60411722"),
        ("en", "604.117.22", "604-117-22"),
        ("en", "10,000 mah", "10000 mah"),
        ("de", "1.000 teile", "1000 teile"),
    ],
    "normalise_numbers": [
        ("de", "kocher 1,7 l", "kocher 1.7 l"),
        ("ar", "شاشة ٥٥", "شاشة 55"),
        ("fa", "گوشی ۱۲", "گوشی 12"),
    ],
    "codes": [
        ("en", "disc 7q0 418 552 bc front", "disc 7Q0418552BC front"),
        ("en", "7q0-418552 bc disc", "7Q0 418 552BC disc"),
        ("en", "tyre 195 65 15", "tyre 195/65R15"),
        ("en", "tyre 195/65 R 15 winter", "tyre 195/65R15 winter"),
        ("en", "sony wh 1000 xm4 black", "sony WH1000XM4 black"),
        ("en", "lg oled 55 c2 tv", "LG OLED55C2 TV"),
        ("en", "a 4 b paper", "a4b paper"),
    ],
    "initials": [
        ("en", "agents of raven box", "agents of R.A.V.E.N. box"),
        ("en", "jrr tolkien books", "J. R. R. Tolkien books"),
        ("en", "kw air filter", "K&W air filter"),
        ("en", "att phone", "AT&T phone"),
        ("en", "hm shirt", "H & M shirt"),
    ],
    "plus": [
        ("en", "spf 50 cream", "SPF 50+ cream"),
        ("en", "spf50 cream", "SPF50+ cream"),
        ("en", "orvo x7 plus case", "Orvo X7+ case"),
        ("en", "disney plus gift", "Disney+ gift"),
    ],
    "with_latin_letters": [
        ("ru", "лампа е27 белая", "лампа E27 белая"),
        ("en", "транзистор кт-315 новый", "транзистор KT-315 новый"),
        ("ru", "СOREL draw", "corel draw"),
    ],
    "decimals": [
        ("en", "pen .7 blue", "pen 0.7 blue"),
        ("en", "pen .7mm", "pen 0,70 mm"),
        ("en", "cream 4.5 oz", "cream 4.50 oz"),
        ("en", "pen 1.0 mm", "pen 1 mm"),
    ],
    "fractions": [
        ("en", 'clamp ½"', "clamp 1/2 inch"),
        ("en", "pipe 1 1/2 in", "pipe 1-1/2in"),
        ("en", "pipe 1½ brass", "pipe 1 1/2 brass"),
    ],
    "roman_numerals": [("en", "rocky IV", "rocky 4"), ("en", "gta v", "gta 5")],
    "without_leading_zeros": [("en", "shade 0427", "shade 427")],
    "digits_for": [("en", "two seater", "2 seater"), ("de", "fünf gänge", "5 gänge")],
    "irregular_singulars": [("en", "steak knives", "steak knife"), ("en", "mice", "mouse")],
    "serbian_in_latin": [("sr", "љубав", "ljubav"), ("sr", "ђак", "djak"), ("sr", "ђак", "đak")],
    "without_arabic_article": [("ar", "والمكتبة", "مكتبة")],
    "without_hebrew_article": [("he", "הספר", "ספר")],
    "simplified": [("zh", "電視櫃", "电视柜")],
    "with_digraphs": [("de", "neuer bürostuhl", "neuer buerostuhl")],
}


@pytest.mark.parametrize(
    ("languages", "one", "other"),
    [
        pytest.param(*case, id=f"{rule}-{at}")
        for rule, cases in BOTH_WAYS.items()
        for at, case in enumerate(cases)
    ],
)
def test_two_ways_to_write_it_find_each_other(shop, languages, one, other):
    history = shop([f"new {one}", f"new {other}"], matches="prefix,word", languages=languages)
    for typed in (one, other, f"{one} ", f"{other} "):
        assert len(history.suggest(typed)) == 2, typed


@pytest.mark.parametrize(
    ("languages", "typed", "text", "marks"),
    [
        ("de", "jack", "Regenjacke", ["jack"]),
        ("de", "jacken blau", "regenjacke blau", ["jack", "blau"]),
        ("sv", "jacka", "regnjacka", ["jacka"]),
        ("en", "pure fil", "AquaPure filter", ["Pure fil"]),
        ("en", "4060 laptop", "rtx4060ti laptop", ["4060", "laptop"]),
        ("en", "15 case", "iphone15 case", ["15 case"]),
        ("en", "520kd", "clamp RT5520KD", ["520KD"]),
        ("en", "520kd", "clamp RT-5520-KD", ["RT-5520-KD"]),
        ("en", "1722", "filter 604-117-22", ["604-117-22"]),
        ("en", "195 65 15 91h", "195/65R15 91H", ["195/65R15 91H"]),
        ("en", "1 2 clamp", "clamp 1/2", ["clamp", "1", "2"]),
        ("en", "22 caliber", "pellets .22 caliber", ["22 caliber"]),
        ("de", "ledergürtel", "Gürtel aus Leder", ["Gürtel", "Leder"]),
        ("de", "damenledergür", "Gürtel aus Leder für Damen", ["Gür", "Leder", "Damen"]),
        ("de", "rote sonnenbrille", "Brille rot, für die Sonne", ["Brille", "rot", "Sonne"]),
        ("en", "monitor 27 inc", 'monitor 27"', ["monitor 27"]),
        ("en", "stain steel ket", "stainless steel kettle", ["stain", "steel ket"]),
        ("en", "gifts for a boy", "boy gifts", ["boy", "gifts"]),
        ("en", "rain bots for kids", "rain boots kids", ["rain boots kids"]),
        ("en", "newyorkcity", "map of new york city", ["new york city"]),
        ("en", "oakxdesk", "oak desk", ["oak desk"]),
        ("en", "oa kdesk", "oak desk", ["oak desk"]),
        ("zh", "dianfang", "小电饭锅", ["电饭锅"]),
        ("zh", "yin hang", "银行", ["银行"]),
        ("ja", "すまほけす", "スマホケース", ["スマホケース"]),
        ("en", "cou", "red sofa", ["sofa"]),
        ("en", "couches", "red sofas", ["sofas"]),
        ("en", "accumulators", "aa batteries", ["batteries"]),
        ("en", "red coutch", "red sofa", ["red sofa"]),
        ("en", "air cond", "aircon", ["aircon"]),
        ("en", "air conditioners", "new aircon", ["aircon"]),
        ("zh", "马铃薯片", "好吃的土豆片", ["土豆片"]),
    ],
)
def test_what_a_part_or_a_synonym_finds(shop, languages, typed, text, marks):
    history = shop([text], matches="prefix,word,typo", languages=languages)
    history.set_synonyms(SYNONYMS)
    [found] = history.suggest(typed)
    assert (found.text, marked(found)) == (text, marks)
    assert history.explain(text, prefix=typed).place == 1
    history.block(text, exact=True)
    assert history.suggest(typed) == []


@pytest.mark.parametrize(
    ("languages", "typed", "text"),
    [
        ("en", "vitamin k", "vitamin d"),
        ("en", "vitamin a cream", "vitamin d cream"),
        ("en", "shirt xl", "shirt xs"),
        ("en", "battery aaa ", "battery aa"),
        ("en", "rocky iii", "rocky ii"),
        ("en", "card 32gb", "card 32mb"),
        ("en", "size 1/2 ", "size 12"),
        ("en", "size 1 2 ", "size 12"),
        ("en", "1/2 inch clamp", "clamp 2 1/4 inch"),
        ("en", "pen .7 ", "pen 7 mm"),
        ("en", "teile 1 ", "teile 1.000"),
        ("en", "c ", "c++"),
        ("en", "x7 plus ", "x7"),
        ("ru", "pot", "рот"),
        ("en", "v", "5 gallon bucket"),
        ("en", "phone without case", "phone case"),
        ("en", "for the", "forest"),
        ("en", "coat", "raincoat"),
        ("de", "ack", "regenjacke"),
        ("en", "0kd", "RT5520KD"),
        ("en", "aircon ", "conditioner for air"),
        ("zh", "店", "电"),
    ],
)
def test_what_stays_apart(shop, languages, typed, text):
    history = shop([text], matches="prefix,word,typo", languages=languages)
    history.set_synonyms(SYNONYMS)
    assert history.suggest(typed) == []


def test_a_new_spelling_of_a_sentence_brings_its_parts(shop):
    history = shop({"aquapure": 1})
    assert history.suggest("pure") == []
    history.commit_many({"AquaPure": 5})
    assert texts(history.suggest("pure")) == ["AquaPure"]


def test_setting_chinese_without_the_extra_says_what_to_install(tmp_path):
    (tmp_path / "opencc.py").write_text("raise ImportError")
    command = [
        sys.executable,
        "-m",
        "autocomplete",
        "collections",
        "set",
        "default",
        "languages=zh",
    ]
    done = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True)
    assert "need the extra zh" in done.stderr


def test_chinese_works_without_the_extra_and_says_what_to_install():
    program = (
        "import sys; sys.modules['pypinyin'] = None\n"
        "from autocomplete import Autocomplete\n"
        "with Autocomplete('sqlite://') as history:\n"
        "    history.configure(matches='prefix,word', languages='zh')\n"
        "    history.commit('电饭锅')\n"
        "    print(len(history.suggest('饭锅')), len(history.suggest('dian')))"
    )
    done = subprocess.run(
        [sys.executable, "-c", program], check=True, capture_output=True, text=True
    )
    assert done.stdout == "1 0\n"
    assert done.stderr.count('Install "searchbox-autocomplete[zh]"') == 1
