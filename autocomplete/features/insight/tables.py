"""The daily statistics."""

from autocomplete.db.schema import (
    key_column,
    new_table,
    number_column,
    number_key_column,
    partial_index,
)

# One day's searches for a sentence. Those that can be taken back have rows of their own.
daily_stats = new_table(
    "daily_stats",
    key_column("key"),
    key_column("visitor"),  # Empty unless the visitor has a record of the sentence.
    key_column("origin"),  # Empty unless they came from an import or a seed.
    # Empty for all of the searches. Otherwise it counts those before which this text was typed, and
    # got no suggestion.
    key_column("typed"),
    number_key_column("day"),  # Counted in UTC from 1 January 1970.
    number_column("searches"),
    number_column("picked"),
    number_column("keystrokes_saved"),
    number_column("visitors"),  # The most who are known to have typed the text, and are not named.
    partial_index("daily_stats_age", "day", where="day <> 0"),
    partial_index("daily_stats_typed", "key", "typed", where="typed <> ''"),
    expires=True,
)
