"""Deciding whether a text is blocked, in time that does not grow with the number of blocks."""

from collections.abc import Iterable

import regex

from autocomplete.model.text import FOLDED, Matching, fold_any
from autocomplete.results import Block

MAX_TELLTALES = 100
"""Beyond this many, searching for each costs more than looking at every sentence."""

# In scripts without spaces each character is a word, so a block matches as a substring.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_WORD = rf"[{_UNSPACED}]|[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]+"
_WORDS = regex.compile(_WORD, regex.V1)
_WORDS_AND_SIGNS = regex.compile(rf"{_WORD}|\S", regex.V1)


class _Phrases:
    """Sequences of tokens, found anywhere in a text."""

    def __init__(self, tokenizer: regex.Pattern[str]) -> None:
        self._tokenize = tokenizer.findall
        self._blocks: dict[tuple[str, ...], Block] = {}
        self._lengths: dict[str, set[int]] = {}  # By first token.

    def add(self, tokens: list[str], block: Block) -> None:
        self._blocks[tuple(tokens)] = block
        self._lengths.setdefault(tokens[0], set()).add(len(tokens))

    def find(self, folded: str) -> Block | None:
        # Looking for a few first tokens is far quicker than splitting the text.
        if len(self._lengths) <= MAX_TELLTALES and not any(map(folded.__contains__, self._lengths)):
            return None
        tokens = self._tokenize(folded)
        for start, token in enumerate(tokens):
            for length in self._lengths.get(token, ()):
                if block := self._blocks.get(tuple(tokens[start : start + length])):
                    return block
        return None


class Blocklist:
    """A block of plain words ignores the punctuation between them: `bad word` hides `bad-word`.

    A block with signs needs them: `c++` does not hide `vitamin c`.
    """

    def __init__(self, matching: Matching, blocks: Iterable[Block] = ()) -> None:
        self.blocks = frozenset(blocks)
        self._matching = matching
        self._exact: dict[str, Block] = {}
        self._plain = _Phrases(_WORDS)
        self._with_signs = _Phrases(_WORDS_AND_SIGNS)
        for block in self.blocks:
            if block.exact:
                self._exact[matching.key(block.text)] = block
            elif tokens := _WORDS_AND_SIGNS.findall(folded := fold_any(block.text)):
                plain = tokens == _WORDS.findall(folded)
                (self._plain if plain else self._with_signs).add(tokens, block)

    def find(self, text: str) -> Block | None:
        """A block that hides the text, if there is one."""
        if not self.blocks:
            return None
        folded = fold_any(text)
        return (
            self._exact.get(self._matching.key(text))
            or self._plain.find(folded)
            or self._with_signs.find(folded)
        )


def telltale(block: Block, matching: Matching) -> str:
    """A string in the folded form of every sentence that the block hides; it may be empty."""
    if block.exact:
        return matching.fold(block.text)
    if matching is not FOLDED:
        return ""
    return str(max(_WORDS_AND_SIGNS.findall(fold_any(block.text)), key=len, default=""))
