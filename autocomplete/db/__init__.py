"""Generic database plumbing: connections, dialects, the schema, migrations and bulk rows."""
