"""Typing one character at a time, under the three names that this exercise is known by."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Self

from autocomplete.errors import ConflictError, InvalidInputError
from autocomplete.model.index_entries import index_entries_of
from autocomplete.model.rows import clean_rows
from autocomplete.model.sentences import FeedRow, count_of
from autocomplete.model.settings import CollectionSettings
from autocomplete.model.text import EXACT, MAX_COUNT, MAX_LENGTH, check_characters
from autocomplete.model.visibility import Rules
from autocomplete.results import Suggestion
from autocomplete.search.collection_index import CollectionIndex
from autocomplete.service import Autocomplete, inside_of

COLLECTION = "keystrokes"
END_KEY = "#"

_RULES = Rules(EXACT, CollectionSettings())


class Typist:
    """What has been typed so far. A keystroke costs one look-up."""

    def __init__(
        self, suggest: Callable[[str], list[Suggestion]], commit: Callable[[str], object]
    ) -> None:
        self.typed = ""
        self._suggest = suggest
        self._commit = commit

    def press(self, character: str) -> list[str]:
        check_characters(character, "keystroke")
        if len(character) != 1:
            raise InvalidInputError("Type exactly one character at a time.")
        if character != END_KEY:
            self.typed += character
            return self.suggestions()
        try:
            if self.typed:
                self._commit(self.typed)
        except InvalidInputError:
            self.typed = ""  # It can never be stored. After an outage, "#" can be pressed again.
            raise
        self.typed = ""
        return []

    def suggestions(self) -> list[str]:
        if len(self.typed) > MAX_LENGTH:
            return []
        return [suggestion.text for suggestion in self._suggest(self.typed)]


def _row(text: str, count: int) -> FeedRow:
    return FeedRow(text, None, seeded=count, learned=0, visitors=0, pinned=False, revision=0)


def _count_once(index: CollectionIndex, text: str) -> None:
    before = index.get(EXACT.clean(text))
    row = _row(text, count_of(before.times if before else 0, 1))
    index.set(text, index_entries_of(row, _RULES, index.ranking, now=0))


class _Keystrokes:
    """Without `database_url` the history is a trie and nothing else: no file and no thread.

    With it, the history is the `exact` collection "keystrokes". The given counts are its seeded
    counts, so constructing again with the same lists changes nothing.
    """

    def __init__(
        self, sentences: Iterable[str], times: Iterable[int], *, database_url: str | None = None
    ) -> None:
        texts, numbers = list(sentences), list(times)
        if len(texts) != len(numbers):
            raise InvalidInputError(
                f"There are {len(texts)} sentences but {len(numbers)} counts. Give one for each."
            )
        counts: Counter[str] = Counter()
        for row in clean_rows(zip(texts, numbers, strict=True), EXACT):
            counts[row.text] = min(counts[row.text] + row.times, MAX_COUNT)
        counts = +counts  # A count of zero makes no sentence.
        self._history = None
        if database_url is None:
            index = CollectionIndex.of(
                _RULES, (_row(text, count) for text, count in counts.items())
            )
            suggest = partial(index.suggest, limit=3, kinds=["prefix"], rules=_RULES)
            self._typist = Typist(suggest, partial(_count_once, index))
            return
        self._history = history = Autocomplete(database_url, collections=[COLLECTION])
        with suppress(ConflictError):
            history.create_collection(COLLECTION, "exact")
        if any(
            each.name == COLLECTION and each.matching != "exact" for each in history.collections()
        ):
            raise ConflictError(f'The collection "{COLLECTION}" must be exact. Drop it first.')
        inside_of(history).set_seeds(COLLECTION, counts)
        self._typist = Typist(
            partial(history.suggest, collection=COLLECTION),
            partial(history.commit, collection=COLLECTION),
        )

    def close(self) -> None:
        """Release the database now, if there is one, rather than when this is collected."""
        if self._history:
            self._history.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AutocompleteSystem(_Keystrokes):
    def input(self, c: str) -> list[str]:
        """Up to three sentences that start with what was typed. `#` commits it and gives `[]`."""
        return self._typist.press(c)


class SearchAutocomplete(_Keystrokes):
    def __init__(
        self, phrases: Iterable[str], counts: Iterable[int], *, database_url: str | None = None
    ) -> None:
        super().__init__(phrases, counts, database_url=database_url)

    def getSuggestions(self, ch: str) -> list[str]:
        """Up to three phrases that start with what was typed. `#` commits it and gives `[]`."""
        return self._typist.press(ch)


class SentenceAutocomplete(_Keystrokes):
    def typeChar(self, c: str) -> list[str]:
        """Up to three sentences that start with what was typed. `#` commits it and gives `[]`."""
        return self._typist.press(c)
