"""The analyser's rules for languages that write one word in several ways."""

import re
from collections.abc import Iterator
from functools import cache

from autocomplete.log import log

_SERBIAN_LETTERS = str.maketrans(
    dict(zip("абвгдежзијклмнопрстћуфхцчш", "abvgdezzijklmnoprstcufhccs", strict=True))
    | {"љ": "lj", "њ": "nj", "џ": "dz"}
)
_ARABIC_ARTICLE = re.compile("(?:[وفبك]?ال|لل)(?=..)")
_HEBREW_ARTICLE = re.compile("[ומש]?ה(?=..)")
_HAN = re.compile("[\u3400-\u9fff\U00020000-\U0003ffff]")
_MAX_PRONUNCIATIONS = 3  # They come commonest first, and later ones are archaic.


def serbian_in_latin(word: str) -> Iterator[str]:
    """Give a Cyrillic word its folded Latin spelling. Latin has both `đ` and `dj` for `ђ`."""
    latin = word.translate(_SERBIAN_LETTERS)
    yield from (latin.replace("ђ", "d"), latin.replace("ђ", "dj"))


def without_arabic_article(word: str) -> Iterator[str]:
    """Drop the attached article, and a conjunction or preposition before it."""
    if found := _ARABIC_ARTICLE.match(word):
        yield word[found.end() :]


def without_hebrew_article(word: str) -> Iterator[str]:
    """Drop the attached article, and a conjunction or preposition before it."""
    if found := _HEBREW_ARTICLE.match(word):
        yield word[found.end() :]


class Chinese:
    """Simplified characters and pinyin, from the libraries of the extra `zh`.

    Both go by single characters, so that a half-typed word is treated like the whole one.
    """

    def __init__(self) -> None:
        """Load the libraries, which is slow, or raise ImportError."""
        import opencc
        import pypinyin

        self._pypinyin = pypinyin
        self._simplify = cache(opencc.OpenCC("t2s").convert)

    def simplified(self, text: str) -> str:
        """Return the text with simplified characters in place of traditional ones."""
        return _HAN.sub(lambda found: self._simplify(found[0])[0], text)

    def pinyin(self, word: str) -> Iterator[str]:
        """Yield the ways to pronounce a character, without tones."""
        if _HAN.fullmatch(word):
            style = self._pypinyin.Style.NORMAL
            [pronunciations] = self._pypinyin.pinyin(word, style, heteronym=True)
            yield from pronunciations[:_MAX_PRONUNCIATIONS]


@cache
def chinese() -> Chinese | None:
    """Return the rules for Chinese. If they are not installed, say so once and return None."""
    try:
        return Chinese()
    except ImportError:
        log.warning(
            "With languages=zh, pinyin and traditional characters need the extra zh. "
            'Install "searchbox-autocomplete[zh]" with pip.'
        )
        return None
