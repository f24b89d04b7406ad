"""An admin's queries and edits, and the housekeeping. The SQL for them is in `store`."""
