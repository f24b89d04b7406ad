"""Suggestions for one character at a time.

This is the interface of a well-known programming exercise. The three public classes do the same
job, under the three sets of names by which that exercise is known.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Self

from autocomplete.core.entries import FeedRow, count_of
from autocomplete.core.index.collection_index import CollectionIndex
from autocomplete.core.rules import Rules, index_entries_of
from autocomplete.core.settings import CollectionSettings
from autocomplete.core.text import EXACT, MAX_COUNT, MAX_LENGTH, check_characters
from autocomplete.errors import ConflictError, InvalidInputError
from autocomplete.features.editing.bulk import set_seeded_counts
from autocomplete.features.files.rows import clean_rows
from autocomplete.history import Autocomplete
from autocomplete.results import Suggestion

COLLECTION = "keystrokes"
END_KEY = "#"

_RULES = Rules(EXACT, CollectionSettings(guard=False))


class Typist:
    """Keeps what has been typed so far, and makes one look-up for each keystroke."""

    def __init__(
        self, suggest: Callable[[str], list[Suggestion]], commit: Callable[[str], object]
    ) -> None:
        self.typed = ""
        self._suggest = suggest
        self._commit = commit

    def press(self, character: str) -> list[str]:
        """Take one character and return the suggestions. "#" commits what was typed instead."""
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
            # This text can never be stored. After any other error, "#" can be pressed again.
            self.typed = ""
            raise
        self.typed = ""
        return []

    def suggestions(self) -> list[str]:
        """Return the suggestions for what has been typed, or none if that is too long."""
        if len(self.typed) > MAX_LENGTH:
            return []
        return [suggestion.text for suggestion in self._suggest(self.typed)]


def _row(text: str, count: int) -> FeedRow:
    return FeedRow(text, None, seeded=count, learned=0, visitors=0, pinned=False, change_number=0)


def _count_once(index: CollectionIndex, text: str) -> None:
    """Add one to the text's count in an index that has no database behind it."""
    before = index.get(EXACT.clean(text))
    row = _row(text, count_of(before.times if before else 0, 1))
    index.set(text, index_entries_of(row, _RULES, index.ranking, now=0))


class _Keystrokes:
    """A history of sentences with counts, which the three public classes share.

    Without `database_url`, it is an index in memory, with no file and no thread.
    """

    def __init__(
        self, sentences: Iterable[str], times: Iterable[int], *, database_url: str | None = None
    ) -> None:
        """Start from these sentences and their counts. Raises InvalidInputError for bad ones."""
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
            suggest = partial(index.starting_with, limit=3)
            self._typist = Typist(suggest, partial(_count_once, index))
            return
        self._history = history = Autocomplete(database_url, collections=[COLLECTION])
        with suppress(ConflictError):
            history.create_collection(COLLECTION, "exact", guard=False)
        [stored] = (each for each in history.collections() if each.name == COLLECTION)
        if stored.matching != "exact":
            raise ConflictError(f'The collection "{COLLECTION}" must be exact. Drop it first.')
        if stored.settings["guard"]:
            history.configure(COLLECTION, guard=False)
        set_seeded_counts(history.runtime.writer, COLLECTION, counts)
        self._typist = Typist(
            partial(history.suggest, collection=COLLECTION),
            partial(history.commit, collection=COLLECTION),
        )

    def close(self) -> None:
        """Release the database, if there is one, without waiting for garbage collection."""
        if self._history:
            self._history.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AutocompleteSystem(_Keystrokes):
    """Suggests the three most frequent sentences as each character is typed.

        system = AutocompleteSystem(["i love you", "island"], [5, 3])
        system.input("i")  # ["i love you", "island"]

    Matching is exact, and a space is an ordinary character. Some published examples of this
    well-known exercise show no suggestions after a space, although sentences match. This class
    follows the exercise's rules instead.

    Without `database_url`, the history is only in memory. With it, the history is stored in the
    collection "keystrokes". The given counts become its seeded counts, so constructing it again
    does not count them twice.
    """

    def input(self, c: str) -> list[str]:
        """Return up to three sentences that start with what was typed. "#" commits that instead."""
        return self._typist.press(c)


class SearchAutocomplete(_Keystrokes):
    """The same as `AutocompleteSystem`, with `getSuggestions` in the place of `input`."""

    def __init__(
        self, phrases: Iterable[str], counts: Iterable[int], *, database_url: str | None = None
    ) -> None:
        """Start from these phrases and their counts. Raises InvalidInputError for bad ones."""
        super().__init__(phrases, counts, database_url=database_url)

    def getSuggestions(self, ch: str) -> list[str]:
        """Return up to three sentences that start with what was typed. "#" commits that instead."""
        return self._typist.press(ch)


class SentenceAutocomplete(_Keystrokes):
    """The same as `AutocompleteSystem`, with `typeChar` in the place of `input`."""

    def typeChar(self, c: str) -> list[str]:
        """Return up to three sentences that start with what was typed. "#" commits that instead."""
        return self._typist.press(c)
