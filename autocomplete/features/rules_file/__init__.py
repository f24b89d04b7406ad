"""A collection's rules as one set: in a TOML file, and as a preview of a change."""
