"""What imports, seeds and sources have added."""

from sqlalchemy import Column, Text

from autocomplete.db.schema import key_column, new_table, number_column

# What an origin still holds of a sentence; see receipts.py.
contributions = new_table(
    "contributions",
    key_column("key"),
    key_column("visitor"),  # Empty unless a visitor's record holds these counts too.
    key_column("origin"),
    number_column("change_number"),  # It puts a sentence's contributions in order.
    number_column("seeded"),
    number_column("learned"),
    Column("details", Text),  # JSON; the other fields of the `Contribution`.
)

imports = new_table(
    "imports",
    key_column("digest"),
    number_column("done"),  # Rows written so far.
    Column("reading", Text),  # JSON; how the file was read. Null in the rows of release 1.0.
)

sources = new_table(
    "sources", key_column("source"), number_column("sentences"), number_column("replaced_at")
)

source_shares = new_table(
    "source_shares",
    key_column("source"),
    key_column("key"),
    Column("share", Text, nullable=False),  # JSON; see shares.py.
)
