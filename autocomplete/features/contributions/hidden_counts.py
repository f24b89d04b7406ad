"""Counting the sentences of an import that are not suggested, by the reason for that."""

from collections import Counter
from collections.abc import Mapping, Sequence

from autocomplete.core import collection_rows, sentence_rows, totals
from autocomplete.core.decay import Decay
from autocomplete.core.reports import ResultsReport
from autocomplete.core.rules import Rules
from autocomplete.core.sentences import StoredSentence
from autocomplete.core.settings import CollectionSettings
from autocomplete.features.contributions.access import CollectionAccess
from autocomplete.features.contributions.imported_rows import ImportedRow
from autocomplete.features.contributions.staging import Staging
from autocomplete.features.guard.personal import is_ignored
from autocomplete.features.guard.screen import withholds
from autocomplete.results import WhyHidden

_IN_WORDS: dict[WhyHidden, str] = {
    "guard": "by the guard, until three different visitors have searched for them. A search "
    "that names no visitor counts as one",
    "sensitive": "by the guard, as they hold personal data, a link or a secret",
    "min_count": "by min_count",
    "min_visitors": "by min_visitors. Only a file that names its visitors counts towards it",
    "block": "by a block",
    "no_results": "as they return no results, or are marked as hidden",
}


def in_words(hidden: Mapping[WhyHidden, int]) -> list[str]:
    """Return a sentence for each reason."""
    return [f"{hidden[why]:,} hidden {words}." for why, words in _IN_WORDS.items() if why in hidden]


def of_rows(target: CollectionAccess, rows: Staging, *, is_written: bool) -> dict[WhyHidden, int]:
    """Count the hidden sentences that the rows belong to, or that they would if they were added."""
    rules, hidden = rules_of(target), Counter[WhyHidden]()
    with target.read() as tx:
        any_without_results = totals.current(tx, collection_rows.one(tx, target.name)).no_results

    def may_be_hidden(row: ImportedRow) -> bool:
        """A seeded count passes every threshold, so most rows of a large file need no look."""
        return not row.is_plain() or rules.text_hidden_by(row.text) is not None

    for chunk in rows.whole_sentences():
        keys = {row.key for row in chunk if any_without_results or may_be_hidden(row)}
        if not keys:
            continue
        with target.read() as tx:
            sentences = sentence_rows.read(tx, target.name, keys)
            now = tx.clock()
        if not is_written:
            _add_in_memory(
                sentences,
                [row for row in chunk if row.key in keys],
                rules.settings,
                Decay(None, now),
            )
        for each in sentences.values():
            if each.exists and (reason := rules.hidden_by(each.text, each, each.pin, now)):
                is_sensitive = reason == "guard" and withholds(rules.settings, each.text)
                hidden["sensitive" if is_sensitive else reason] += 1
    return dict(hidden)


def _add_in_memory(
    sentences: dict[str, StoredSentence],
    rows: Sequence[ImportedRow],
    settings: CollectionSettings,
    decay: Decay,
) -> None:
    """Add the rows to the sentences, assuming that their visitors may be those counted already."""
    visitors: dict[str, set[str]] = {}
    for row in rows:
        if is_ignored(added := row.contribution(settings, decay), settings):
            continue
        sentence = sentences.setdefault(row.key, StoredSentence(key=row.key, text=row.text))
        named = visitors.setdefault(row.key, set())
        if row.visitor and settings.tracks_visitors:
            named.add(row.visitor)
        added.visitors = max(max(added.visitors, len(named)) - sentence.visitors, 0)
        sentence.add(added, decay)
        if added.results is not None:
            sentence.add_report(ResultsReport(added.results, decay.now), decay.now)


def rules_of(target: CollectionAccess) -> Rules:
    with target.read() as tx:
        return collection_rows.rules_of(tx, collection_rows.one(tx, target.name))
