"""Files that say something of texts without counting them."""

import re

from autocomplete.errors import InvalidInputError
from autocomplete.files.columns import ReadOptions
from autocomplete.files.exports import LABELS
from autocomplete.files.reader import Reader
from autocomplete.files.source import open_source
from autocomplete.model.text import EXACT

_FENCE = re.compile(r"```\w*")  # Of Markdown, around a list that was pasted.
_NOTHING_MORE = {
    "uncounted": True,
    "tag_columns": "none",
    "data_columns": "none",
    "offers_skipping": False,
}


def read_words(path: str, **given: str | None) -> list[str]:
    options = ReadOptions.of(**_NOTHING_MORE, results_column="none", **given)
    with open_source(path, options.encoding) as source:
        reader = Reader(source, EXACT, options)
        words = [row.text for row in reader if not _FENCE.fullmatch(row.text)]
        # Without counts, only its place and its capital tell a table's total from a word.
        is_table = reader.open().layout.width > 1
        if is_table and words and words[-1].lower() in LABELS and not words[-1].islower():
            del words[-1]
    lists = [word for word in words if re.search(r"\w\W*[,;|\t]\W*\w", word)]
    if not options.format and not options.text_column and 2 * len(lists) > len(words):
        raise InvalidInputError(
            f"{source.name} has several things on a line. Put each word on its own line, or pass "
            "--text-column; or --format lines if each line is one phrase."
        )
    return words


def read_results(path: str) -> dict[str, int]:
    with open_source(path, None) as source:
        reader = Reader(source, EXACT, ReadOptions.of(**_NOTHING_MORE))
        found = {row.text: row.results for row in reader if row.results is not None}
    if not found:
        raise InvalidInputError(f'{source.name} has no results. Name their column "results".')
    return found
