"""What imports, seeds and sources have added."""

from sqlalchemy import Boolean, Column, Text

from autocomplete.db.schema import key_column, new_table, number_column, partial_index

# What an origin still holds of a sentence; see receipts.py.
contributions = new_table(
    "contributions",
    key_column("key"),
    key_column("visitor"),  # Empty unless a visitor's record holds these counts too.
    key_column("origin"),
    number_column("change_number"),  # It puts a sentence's contributions in order.
    number_column("seeded"),
    number_column("learned"),
    Column("spelling", Text),  # That of all its counts, unless it is the key or there are several.
    Column("details", Text),  # JSON; the other fields of the `Contribution`.
    Column("share", Text),  # What a source's rows say; see shares.py.
    partial_index("contributions_origin", "origin", "key", "visitor", where="origin <> ''"),
)

imports = new_table(
    "imports",
    key_column("digest"),
    number_column("done"),  # Rows written so far.
    Column("reading", Text),  # JSON; how the file was read. Null in the rows of release 1.0.
)

undoable_imports = new_table(
    "undoable_imports",
    key_column("origin"),
    Column("file", Text, nullable=False),  # With the next two, an `undoable.Named`.
    Column("content", Text, nullable=False),
    Column("options", Text, nullable=False),
    Column("digest", Text, nullable=False),  # The key of its progress in `imports`.
    Column("earlier", Text),  # JSON; that progress as it was before, if the import is a repeat.
    number_column("change_number"),  # That of its first chunk.
    number_column("created_at"),
    number_column("written"),  # Rows written so far.
    Column("is_being_undone", Boolean, nullable=False),
    expires=True,
)

sources = new_table("sources", key_column("source"), number_column("replaced_at"))

# A source's shares as they were before the seed with this origin replaced them.
replaced_shares = new_table(
    "replaced_shares",
    key_column("origin"),
    key_column("key"),
    Column("share", Text, nullable=False),
)
