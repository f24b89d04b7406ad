"""The only SQL: the schema, connections, writing, the change feed and running migrations."""
