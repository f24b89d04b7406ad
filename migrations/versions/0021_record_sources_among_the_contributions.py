"""Give each share of a source a row in the table of contributions.

Until now a source had a receipt there only if it held less of a sentence than its share said.
"""

import json
from collections import Counter

import sqlalchemy as sa
from alembic.operations import Operations

from autocomplete.db.rewriting import Row, StoredRows, packed, stored_settings

revision = "0021"
down_revision = "0020"

KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
SOURCE = "source "


def upgrade(op: Operations) -> None:
    op.add_column("autocomplete_contributions", sa.Column("share", sa.Text()))
    shares, table = StoredRows(op, "source_shares"), StoredRows(op, "contributions")
    for name in stored_settings(op):
        of_sources = table.every(name, table.c.origin.startswith(SOURCE))
        lowered = {(row["origin"], row["key"]): row for row in of_sources}
        for page in shares.pages(name):
            rows = (_receipt(SOURCE + each["source"], each["key"], each["share"]) for each in page)
            table.put(
                name,
                (lowered.get((r["origin"], r["key"]), r) | {"share": r["share"]} for r in rows),
            )
    op.execute(
        table.table.delete().where(table.c.origin.startswith(SOURCE), table.c.share.is_(None))
    )
    op.drop_table("autocomplete_source_shares")
    op.drop_column("autocomplete_sources", "sentences")


def _receipt(origin: str, key: str, share: str) -> Row:
    """Return the row of a source that holds all of its share."""
    row = {"key": key, "visitor": "", "origin": origin, "change_number": 0, "learned": 0}
    if share.isdecimal():
        return row | {"seeded": int(share), "spelling": None, "details": None, "share": share}
    spellings, tags, data, results = json.loads(share)
    details: Row = {"spellings": spellings} if len(spellings) > 1 else {}
    details |= {"tags": {tag: {"seeded": count} for tag, count in tags.items()}} if tags else {}
    details |= {"data": data} if data else {}
    details |= {} if results is None else {"results": results}
    spelling = None if len(spellings) > 1 or key in spellings else next(iter(spellings))
    seeded = sum(spellings.values())
    return row | {
        "seeded": seeded,
        "spelling": spelling,
        "details": packed(details),
        "share": share,
    }


def downgrade(op: Operations) -> None:
    op.create_table(
        "autocomplete_source_shares",
        *(sa.Column(name, KEY, primary_key=True) for name in ("collection", "source", "key")),
        sa.Column("share", sa.Text(), nullable=False),
        sqlite_with_rowid=False,
    )
    size = sa.Column("sentences", sa.BigInteger(), nullable=False, server_default="0")
    op.add_column("autocomplete_sources", size)
    shares, table, sources = (
        StoredRows(op, name) for name in ("source_shares", "contributions", "sources")
    )
    for name in stored_settings(op):
        sizes: Counter[str] = Counter()
        for page in table.pages(name, table.c.share.is_not(None)):
            rows = [each | {"source": each["origin"].removeprefix(SOURCE)} for each in page]
            shares.put(name, rows)
            sizes.update(row["source"] for row in rows)
            table.put(name, (row | {"share": None} for row in rows if _is_lowered(row)))
        sources.put(name, (r | {"sentences": sizes[r["source"]]} for r in sources.every(name)))
    op.execute(table.table.delete().where(table.c.share.is_not(None)))
    op.drop_column("autocomplete_contributions", "share")


def _is_lowered(row: Row) -> bool:
    def counts(receipt: Row) -> tuple[int, Row]:
        return receipt["seeded"], json.loads(receipt["details"] or "{}").get("tags", {})

    return counts(row) != counts(_receipt(row["origin"], row["key"], row["share"]))
