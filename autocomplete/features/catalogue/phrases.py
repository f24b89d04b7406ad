"""Suggesting phrases from a catalogue's titles, for the setting `phrases_from`.

Phrases have no index of their own. They are taken, during the look-up, from the best items that
hold the typed words. So they follow every change to the catalogue at once, and obey its blocks.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

from autocomplete.core.entries import Entry
from autocomplete.core.index.collection_index import TagOptions
from autocomplete.core.replica import Replica
from autocomplete.core.rules import Rules
from autocomplete.core.text import MAX_LENGTH, highlight
from autocomplete.features.blocks.screen import blocklist_of
from autocomplete.features.catalogue.title_phrases import TitlePhrase, phrases_in
from autocomplete.features.matching import near_duplicates
from autocomplete.features.matching.languages import languages_of
from autocomplete.features.matching.searcher import searcher_of
from autocomplete.features.matching.vocabulary import SMALL_WORDS
from autocomplete.results import Suggestion

MAX_ITEMS = 100
"""Phrases come from at most so many items, which bounds the time of a look-up."""

POWER = 0.5
"""An item adds this power of its count to a phrase's score, so that no one item dominates."""

FURTHER_WORD = 0.2
"""The factor on a phrase's score for each word after the first."""

LENGTH_POWER = -3
"""A phrase's score is multiplied by this power of its length, because most searches are short."""

MIN_ROOT = 4
"""From this length on, a phrase also scores for the longer words that start with its last word."""


@dataclass(slots=True)
class _Scored:
    """A phrase with the items that it was found in."""

    phrase: TitlePhrase
    items: list[Entry] = field(default_factory=list)
    popularity: float = 0

    def add(self, phrase: TitlePhrase, item: Entry) -> None:
        """Note another item. A spelling with accents wins, since titles often drop them."""
        self.items.append(item)
        self.popularity += item.times**POWER
        if self.phrase.text.isascii() and not phrase.text.isascii():
            self.phrase = phrase

    def order(self) -> tuple[float, TitlePhrase]:
        folded, _, words = self.phrase
        weight = FURTHER_WORD ** (words - 1) * len(folded) ** LENGTH_POWER
        return -weight * self.popularity, self.phrase


def best_phrases(
    items: Iterable[Entry], typed: str, rules: Rules, catalogue: Rules, top_tags: int
) -> Iterator[Suggestion]:
    """Yield the phrases of these items that start with the typed text, best first.

    `rules` are those of the collection of searches, and `catalogue` those of the items.
    """
    matching, prefix = rules.matching, rules.matching.fold_prefix(typed)
    small_words = (
        frozenset(languages_of(rules).small_words | languages_of(catalogue).small_words)
        or SMALL_WORDS["en"]
    )
    scored: dict[str, _Scored] = {}
    for item in islice(items, MAX_ITEMS):
        for phrase in phrases_in(item.text, matching, small_words):
            if phrase.folded.startswith(prefix):
                own = scored.get(phrase.folded) or scored.setdefault(phrase.folded, _Scored(phrase))
                own.add(phrase, item)
    _credit_roots(scored)
    for each in sorted(scored.values(), key=_Scored.order):
        folded, text, _ = each.phrase
        if not (blocklist_of(rules).find(text) or blocklist_of(catalogue).find(text)):
            span = highlight(matching, text, folded, 0, len(prefix))
            yield Suggestion(text, None, "phrase", span, [span], tags=_tags(each.items, top_tags))


def _credit_roots(scored: dict[str, _Scored]) -> None:
    """Add the popularity of "bookshelf" to that of "book", which is the likelier search."""
    roots: list[_Scored] = []
    for folded, each in sorted(scored.items()):
        roots = [root for root in roots if folded.startswith(root.phrase.folded)]
        for root in roots:
            if root.phrase.words == each.phrase.words:
                root.popularity += each.popularity
        if len(folded) >= MIN_ROOT:
            roots.append(each)


def _tags(items: list[Entry], most: int) -> list[str]:
    """Return the tags that most of the items have."""
    tags = Counter(tag for item in items if most and item.tags for tag in item.tags.split(","))
    return [tag for tag, _ in tags.most_common(most)]


def is_repeat(phrase: Suggestion, shown: Suggestion, rules: Rules) -> bool:
    """Return True if the phrase reads like a suggestion that is shown, or would merge with it."""
    one, other = (
        Entry(0, rules.matching.fold(each.text), "", each.text, 0) for each in (phrase, shown)
    )
    may_merge = rules.settings.merge_similar and near_duplicates.may_be(one, other)
    return one.folded == other.folded or (
        may_merge and near_duplicates.are_variants(one, other, languages_of(rules))
    )


def _tails(
    typed: str, phrases: Callable[[str], Iterator[Suggestion]], rules: Rules, catalogue: Rules
) -> Iterator[Suggestion]:
    """Yield the typed text with its last two words completed as the titles have them."""
    *earlier, before, begun = ["", *rules.matching.clean_prefix(typed).split(" ")]
    if len(earlier) < 2:
        return
    head = " ".join(earlier[1:]) + " "
    used = set(rules.matching.fold(head + before).split())
    for phrase in phrases(f"{before} {begun}"):
        text, added = head + phrase.text, rules.matching.fold(phrase.text).split()[1:]
        is_hidden = rules.text_hidden_by(text) or blocklist_of(catalogue).find(text)
        is_new = used.isdisjoint(added) and phrase.highlight[1] < len(phrase.text)
        if is_new and len(text) <= MAX_LENGTH and not is_hidden:
            span = 0, len(head) + phrase.highlight[1]
            yield Suggestion(text, None, "tail", span, [span])


def with_phrases(
    found: list[Suggestion],
    replica: Replica,
    catalogue: Replica,
    typed: str,
    limit: int,
    options: TagOptions,
    narrowed: Collection[str] | None = None,
) -> list[Suggestion]:
    """Return the suggestions, followed by as many of the catalogue's phrases as there is room for.

    Either collection may have become private or public since `phrases_from` was set, so that is
    checked at each look-up.
    """
    rules, source, filled = replica.rules, catalogue.rules, found.copy()
    is_enabled = rules.settings.enabled and source.settings.enabled
    if not (is_enabled and rules.settings.may_draw_on(source.settings)):
        return found
    catalogue.recently_used = True

    def phrases(start: str) -> Iterator[Suggestion]:
        items = searcher_of(catalogue.index).with_all_words(start, source, options)
        return best_phrases(items, start, rules, source, options.top_tags)

    with_tails = "tail" in rules.settings.matches and (narrowed is None or "tail" in narrowed)
    tails = _tails(typed, phrases, rules, source) if with_tails and not found else ()
    for phrase in chain(phrases(typed), tails):
        if len(filled) >= limit:
            break
        is_dead_end = replica.index.is_without_results(rules.matching.key(phrase.text))
        if not (is_dead_end or any(is_repeat(phrase, each, rules) for each in filled)):
            filled.append(phrase)
    return filled
