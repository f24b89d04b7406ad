"""The id of the latest edit that an admin has made to each collection."""

from autocomplete.db.schema import new_table, number_column

# A drop removes the row itself, so there is nothing to sweep.
latest_edits = new_table("latest_edits", number_column("edit_id"), outlasts=True)
