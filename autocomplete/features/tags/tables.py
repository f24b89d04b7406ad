"""The tags that each collection knows. Their counts are in the sentences' rows."""

from autocomplete.db.schema import key_column, new_table, number_column

tags = new_table("tags", key_column("tag"), number_column("created_at"))
