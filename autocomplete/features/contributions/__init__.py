"""Imports, seeds and sources: adding rows to a collection, and taking them back.

`staging` sorts the rows in a temporary file, so that all are checked before any is written.
`resumable` then writes an import in chunks, and `replacing_sources` writes what a source's rows
change. Rows with only a seeded count are inserted in bulk, past the ledger, and a test shows that
this writes the same rows.

All three are taken back by their `receipts`. Whatever else removes counts also lowers those, so
that nothing is taken back twice.
"""
