"""What belongs to a language: its stems, its other spellings, its plurals and its keyboard."""

import threading
from collections.abc import Iterable, Iterator
from functools import lru_cache
from importlib import import_module
from itertools import permutations
from typing import Any, NamedTuple

import regex

from autocomplete.core.rules import Rules
from autocomplete.features.matching import vocabulary

_SNOWBALL = dict(
    pair.split(":")
    for pair in """
    ar:arabic ca:catalan cs:czech da:danish de:german el:greek en:english eo:esperanto
    es:spanish et:estonian eu:basque fa:persian fi:finnish fr:french ga:irish hi:hindi
    hu:hungarian hy:armenian id:indonesian it:italian lt:lithuanian ne:nepali nl:dutch
    no:norwegian pl:polish pt:portuguese ro:romanian ru:russian sr:serbian st:sesotho sv:swedish
    ta:tamil tr:turkish uk:ukrainian yi:yiddish
    """.split()
)
_SAME_AS = {"nb": "no", "nn": "no"}
# Hindi, Nepali and Tamil write vowels as combining marks, which `str.isalpha` rejects.
_LETTERS = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_ENDS_IN_SHORT_SYLLABLE = regex.compile("[^aeiou][aeiou][^aeiouwxy]$")
_VOWELS = regex.compile("[aeiou]+")


class _Keyboard(NamedTuple):
    """A keyboard layout, as the characters that its 47 character keys give, row by row."""

    plain: str
    shifted: str = ""
    """What the keys give with Shift. It is empty if that is taken to be just the capitals."""

    def characters(self) -> str:
        """Return what the keys give without Shift, followed by what they give with it."""
        return self.plain + (self.shifted or "".join(key.upper()[0] for key in self.plain))


_US = _Keyboard(
    "`1234567890-=qwertyuiop[]\\asdfghjkl;'zxcvbnm,./",
    '~!@#$%^&*()_+QWERTYUIOP{}|ASDFGHJKL:"ZXCVBNM<>?',
)
_KEYBOARDS = {
    "ar": _Keyboard("ذ1234567890-=ضصثقفغعهخحجد\\شسيبلاتنمكطئءؤرﻻىةوزظ"),
    "be": _Keyboard("ё1234567890-=йцукенгшўзх'\\фывапролджэячсмітьбю."),
    "de": _Keyboard("^1234567890ß´qwertzuiopü+#asdfghjklöäyxcvbnm,.-"),
    "el": _Keyboard("`1234567890-=;ςερτυθιοπ[]\\ασδφγηξκλ\u0301'ζχψωβνμ,./"),
    "en": _US,
    "fa": _Keyboard("\u200d۱۲۳۴۵۶۷۸۹۰-=ضصثقفغعهخحجچ\\شسیبلاتنمکگظطزرذدپو./"),
    "fr": _Keyboard("²&é\"'(-è_çà)=azertyuiop^$*qsdfghjklmùwxcvbn,;:!"),
    "he": _Keyboard(";1234567890-=/'קראטוןםפ][\\שדגכעיחלךף,זסבהנמצתץ."),
    "ko": _Keyboard(
        "`1234567890-=ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔ[]\\ㅁㄴㅇㄹㅎㅗㅓㅏㅣ;'ㅋㅌㅊㅍㅠㅜㅡ,./",
        '~!@#$%^&*()_+ㅃㅉㄸㄲㅆㅛㅕㅑㅒㅖ{}|ㅁㄴㅇㄹㅎㅗㅓㅏㅣ:"ㅋㅌㅊㅍㅠㅜㅡ<>?',
    ),
    "ru": _Keyboard("ё1234567890-=йцукенгшщзхъ\\фывапролджэячсмитьбю."),
    "th": _Keyboard(
        "_ๅ/-ภถุึคตจขชๆไำพะัีรนยบลฃฟหกดเ้่าสวงผปแอิืทมใฝ",
        '%+๑๒๓๔ู฿๕๖๗๘๙๐"ฎฑธํ๊ณฯญฐ,ฅฤฆฏโฌ็๋ษศซ.()ฉฮฺ์?ฒฬฦ',
    ),
    "uk": _Keyboard("'1234567890-=йцукенгшщзхїґфівапролджєячсмитьбю."),
}
_LATIN_KEYBOARDS = {"de", "en", "fr"}

_AND = {
    "and": "en",
    "und": "de",
    "et": "fr",
    "y": "es",
    "e": "it pt",
    "en": "nl af",
    "och": "sv",
    "og": "da no is",
    "ja": "fi et",
    "i": "pl ca hr bs sr",
    "a": "cs sk",
    "és": "hu",
    "și": "ro",
    "ve": "tr",
    "dan": "id ms",
    "и": "ru bg sr",
    "і": "uk be",
    "και": "el",
}
"""Each word for "and", with the languages that use it. It is a synonym of "&"."""

_DIGRAPHS = {
    "de": {"ä": "ae", "ö": "oe", "ü": "ue"},
    "da": {"ø": "oe", "å": "aa"},
    "no": {"ø": "oe", "å": "aa"},
    "sv": {"ä": "ae", "ö": "oe", "å": "aa"},
}

# Each rule is the end of a folded word, and what takes its place in the plural. Only the first rule
# that fits a word applies.
_ENGLISH_PLURALS = [
    *((end, [f"{end}es"]) for end in ("s", "x", "z", "ch", "sh")),
    ("o", ["os", "oes"]),
    ("y", ["ys", "ies"]),
    ("", ["s"]),
]
_IBERIAN_PLURALS = [*((end, [f"{end}es"]) for end in "dlnr"), ("z", ["ces", "zes"])]
_PLURALS = {
    "de": [("e", ["en"]), ("er", ["ern"]), ("", ["e", "en"])],
    "es": _IBERIAN_PLURALS,
    "fr": [("al", ["aux"]), ("u", ["ux"])],
    "it": [("a", ["e"]), ("o", ["i"]), ("e", ["i"])],
    "nl": [("", ["en"])],
    "pt": [("ao", ["oes"]), ("m", ["ns"]), *_IBERIAN_PLURALS],
    "ru": [("а", ["ы", "и"]), ("я", ["и"]), ("ь", ["и"]), ("й", ["и"]), ("", ["ы", "и"])],
}


class Languages:
    """The stems, spellings, plurals and keyboards of a collection's languages, taken together.

    Get an instance from `languages`, which shares it. Any thread may use it.
    """

    def __init__(self, listed: Iterable[str]) -> None:
        self.codes = codes = sorted({_SAME_AS.get(code, code) for code in listed})
        self.words_for_and = [word for word, of in _AND.items() if set(codes) & set(of.split())]
        self.digraphs = sorted({each for c in codes for each in _DIGRAPHS.get(c, {}).items()})
        """Pairs of a letter and the two letters that may be typed for it, such as ü and ue."""
        self._spelled_out = {ord(one): two for one, two in self.digraphs}
        self._spelled_out |= {ord(one.upper()): two.title() for one, two in self.digraphs}
        self.small_words = {word for c in codes for word in vocabulary.SMALL_WORDS.get(c, ())}
        """The articles and prepositions that a search may have or lack."""
        self._numbers = {w: n for c in codes for w, n in vocabulary.NUMBERS.get(c, {}).items()}
        irregular = vocabulary.IRREGULAR_PLURALS if "en" in codes else {}
        self._singulars = {plural: singular for singular, plural in irregular.items()}
        self._local = threading.local()  # A stemmer may not be shared by threads.
        self.has_stems = bool(self._stemmers())
        keyboards = {code for code in codes if code in _KEYBOARDS}
        if keyboards - _LATIN_KEYBOARDS:
            keyboards.add("en")  # Whoever has such a keyboard switches between it and this one.
        self._retypings = [
            _retyping(_KEYBOARDS[used], _KEYBOARDS[meant])
            for used, meant in permutations(sorted(keyboards), 2)
        ]

    def _stemmers(self) -> list[Any]:
        """Return this thread's stemmers, one for each of the languages that Snowball covers."""
        if not hasattr(self._local, "stemmers"):
            self._local.stemmers = [_stemmer(_SNOWBALL[c]) for c in self.codes if c in _SNOWBALL]
        stemmers: list[Any] = self._local.stemmers
        return stemmers

    def stems(self, word: str) -> list[str]:
        """Return a folded word's stem in each language. Words with digits or signs have none."""
        stemmers = self._stemmers() if word.isalpha() or _LETTERS.fullmatch(word) else ()
        return [stemmer.stemWord(word) or word for stemmer in stemmers]

    def irregular_singulars(self, word: str) -> list[str]:
        """Return `knife` for `knives`, which no stemmer knows, and nothing for other words."""
        return [self._singulars[word]] if word in self._singulars else []

    def digits_for(self, word: str) -> list[str]:
        """Return `2` for `two`, and nothing for a word that is not a small number."""
        return [self._numbers[word]] if word in self._numbers else []

    def with_digraphs(self, text: str) -> str:
        """Return the text with `ue` for `ü` and the like."""
        return text.translate(self._spelled_out)

    def plurals(self, word: str) -> Iterator[str]:
        """Yield the possible plurals of a folded word.

        The English rules always apply, since many languages borrow English plurals.
        """
        if word in vocabulary.IRREGULAR_PLURALS:
            yield vocabulary.IRREGULAR_PLURALS[word]
        for rules in [_ENGLISH_PLURALS, *(_PLURALS.get(code, []) for code in self.codes)]:
            for end, replacements in rules:
                if word.endswith(end):
                    yield from (word.removesuffix(end) + each for each in replacements)
                    break

    def retyped(self, typed: str, folded: str) -> Iterator[str]:
        """Yield what the same keys would have given on each of the other keyboards.

        The folded form is tried if the typed one does not fit a keyboard, because Hangul shows its
        separate keys only when it is folded.
        """
        for table in self._retypings:
            for text in (typed, folded):
                if table.keys() >= set(map(ord, text)):
                    yield text.translate(table)
                    break


def english_verb_forms(word: str) -> list[str]:
    """Return a folded word with `-ing` and `-ed`, as English would spell them.

    A word like `spic` doubles its last letter, so `spiced` is not among its forms.
    """
    if not word.isascii():
        return []
    stems = [word.removesuffix("e")]
    if _ENDS_IN_SHORT_SYLLABLE.search(word):
        is_one_syllable = len(_VOWELS.findall(word)) == 1
        stems = [word + word[-1]] if is_one_syllable else [word + word[-1], word]
    return [stem + ending for stem in stems for ending in ("ing", "ed")]


def _stemmer(language: str) -> Any:
    """Return a new Snowball stemmer: PyStemmer's compiled one if it has it, or else the Python one.

    Where PyStemmer is installed, snowballstemmer offers only that package's languages, which are
    fewer than its own.
    """
    import snowballstemmer  # Slow to import, unless it finds PyStemmer to use.

    if language in snowballstemmer.algorithms():
        stemmer = snowballstemmer.stemmer(language)
        stemmer.maxCacheSize = 0  # PyStemmer's cache takes longer than its stemming.
        return stemmer
    module = import_module(f"snowballstemmer.{language}_stemmer")
    return getattr(module, f"{language.title()}Stemmer")()


def _retyping(used: _Keyboard, meant: _Keyboard) -> dict[int, str]:
    """Return a `str.translate` table from what keys give on one keyboard to the other."""
    keys = list(zip(used.characters(), meant.characters(), strict=True))
    return {ord(" "): " "} | {ord(got): wanted for got, wanted in reversed(keys)}


@lru_cache(maxsize=64)
def languages(*codes: str) -> Languages:
    """Return the shared `Languages` for these ISO 639-1 codes."""
    return Languages(codes)


def languages_of(rules: Rules) -> Languages:
    return languages(*rules.settings.languages)
