"""The visitors' records."""

from sqlalchemy import BigInteger, Boolean, Column, Float, Text

from autocomplete.db.schema import key_column, new_table, number_column, partial_index

# What one visitor has added to one sentence, in all and under each tag.
visits = new_table(
    "visits",
    key_column("key"),
    key_column("tag"),  # Empty in the row for the sentence as a whole.
    key_column("visitor"),
    number_column("searches"),
    number_column("own"),  # Those of them that are the owner's own, as from this machine.
    Column("counted", Boolean, nullable=False),  # Whether the number of visitors includes this one.
    number_column("used_at"),
    Column("spellings", Text),  # JSON, text to searches; null if all were spelt as the key.
    Column("report_id", BigInteger),  # The number that marks the visitor's reports of results.
    Column("heat_weight", Float),  # With the next two, the searches' decayed count.
    Column("heat_at", Float),
    Column("heat_uses", BigInteger),
    partial_index("visits_visitor", "visitor", where="visitor <> ''"),
    partial_index("visits_age", "used_at", where="used_at <> 0"),
    expires=True,
)

# Which values of visitor_secret the visitors' records were made with.
secrets = new_table("secrets", key_column("fingerprint"), number_column("used_at"))
