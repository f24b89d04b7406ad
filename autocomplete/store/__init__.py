"""This product's queries and its change feed. With `db`, it holds all of the SQL."""
