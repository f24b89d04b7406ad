"""An admin's queries and edits, and the housekeeping."""
