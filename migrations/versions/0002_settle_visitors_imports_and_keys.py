"""Record more about visitors, imports and dropped collections, and settle keys on Unicode 14.

It only adds, so release 1.0 can go on writing while and after it runs.
"""

import json
import re
import secrets
import time
from collections import Counter
from typing import Any

import sqlalchemy as sa
from alembic.operations import Operations

revision = "0002"
down_revision = "0001"

KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")

# The capitals of Unicode 16 and 17. Release 1.0 folded them on Python 3.14 and later only.
LATE_CAPITALS = (
    "[\u1c89\ua7cb\ua7cc\ua7ce\ua7d2\ua7d4\ua7da\ua7dc\U00010d50-\U00010d65\U00016ea0-\U00016eb8]"
)


def upgrade(op: Operations) -> None:
    # First, since the others lock their tables until the transaction ends.
    settle_keys(op.get_bind())
    op.create_table(
        "autocomplete_secrets",
        sa.Column("collection", KEY, primary_key=True),
        sa.Column("fingerprint", KEY, primary_key=True),
        sa.Column("used_at", sa.BigInteger(), nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "autocomplete_dropped",
        sa.Column("collection", KEY, primary_key=True),
        sa.Column("dropped_at", sa.BigInteger(), nullable=False),
        sqlite_with_rowid=False,
    )
    op.add_column("autocomplete_imports", sa.Column("reading", sa.Text()))
    op.add_column(
        "autocomplete_visits",
        sa.Column("counted", sa.Boolean(), nullable=False, server_default=sa.true()),
    )


def downgrade(op: Operations) -> None:
    # Release 1.0 would take what is left of a dropped collection for a new one's rows.
    for name in ("sentences", "batches", "days", "idempotency", "visits", "blocks", "imports"):
        op.execute(
            f"DELETE FROM autocomplete_{name} WHERE collection IN (SELECT collection FROM"
            " autocomplete_dropped EXCEPT SELECT collection FROM autocomplete_collections)"
        )
    op.drop_column("autocomplete_visits", "counted")
    op.drop_column("autocomplete_imports", "reading")
    op.drop_table("autocomplete_dropped")
    op.drop_table("autocomplete_secrets")


def settled_key(text: str) -> str:
    parts = re.split(f"({LATE_CAPITALS})", text)
    return "".join(part if re.fullmatch(LATE_CAPITALS, part) else part.casefold() for part in parts)


def settle_keys(connection: sa.Connection) -> None:
    """Move the few sentences and blocks whose key came from a later Unicode version."""
    tables = sa.MetaData()
    tables.reflect(connection, only=lambda name, _: name.startswith("autocomplete_"))
    collections, sentences, blocks = (
        tables.tables[f"autocomplete_{name}"] for name in ("collections", "sentences", "blocks")
    )
    folded = sa.select(collections.c.collection).where(collections.c.matching == "folded")

    def unsettled(table: sa.Table, is_folded: Any) -> list[sa.Row[Any]]:
        holds: sa.ColumnElement[bool]
        if connection.dialect.name == "sqlite":
            # GLOB is slow, and writers wait meanwhile, so it sees only what is not ASCII.
            holds = sa.func.length(sa.cast(table.c.text, sa.BLOB)) > sa.func.length(table.c.text)
            holds &= table.c.text.op("GLOB", is_comparison=True)(f"*{LATE_CAPITALS}*")
        else:
            holds = table.c.text.regexp_match(LATE_CAPITALS)
        rows = connection.execute(sa.select(table).where(holds, is_folded))
        return [row for row in rows if row.key != settled_key(row.text)]

    for row in unsettled(sentences, sentences.c.collection.in_(folded)):
        move_sentence(connection, tables, row.collection, row.key, settled_key(row.text))
    for row in unsettled(blocks, blocks.c.collection.in_(folded) | ~blocks.c.exact):
        key = settled_key(row.text)
        same = (blocks.c.collection == row.collection) & (blocks.c.exact == row.exact)
        connection.execute(blocks.delete().where(same, blocks.c.key.in_([row.key, key])))
        connection.execute(blocks.insert().values({**row._asdict(), "key": key}))


def move_sentence(
    connection: sa.Connection, tables: sa.MetaData, name: str, old: str, new: str
) -> None:
    """One change in the collection's feed, so that running workers follow."""
    collections, batches, sentences, visits = (
        tables.tables[f"autocomplete_{table}"]
        for table in ("collections", "batches", "sentences", "visits")
    )

    def take(table: sa.Table) -> list[sa.Row[Any]]:
        both = (table.c.collection == name) & table.c.key.in_([old, new])
        return list(connection.execute(table.delete().where(both).returning(table)))

    def add(table: sa.Table, **values: Any) -> None:
        connection.execute(table.insert().values(collection=name, **values))

    batch = secrets.randbits(62)
    number = connection.execute(
        collections.update()
        .where(collections.c.collection == name)
        .values(revision=collections.c.revision + 1, batch=batch)
        .returning(collections.c.revision)
    ).scalar_one()
    add(batches, revision=number, batch=batch, size=2, commits=0, created_at=int(time.time()))

    rows = take(sentences)
    [moved] = [row for row in rows if row.key == old]
    nothing = dict.fromkeys(["seeded", "learned", "visitors", "created_at", "used_at"], 0)
    add(sentences, key=old, pinned=False, revision=number, **nothing)
    add(
        sentences,
        key=new,
        text=moved.text,
        seeded=sum(row.seeded for row in rows),
        learned=sum(row.learned for row in rows),
        visitors=max(row.visitors for row in rows),
        pinned=any(row.pinned for row in rows),
        created_at=moved.created_at,
        used_at=max(row.used_at for row in rows),
        revision=number,
    )

    added: dict[str, Counter[str]] = {}
    used_at: dict[str, int] = {}
    for visit in take(visits):
        added.setdefault(visit.visitor, Counter()).update(json.loads(visit.spellings))
        used_at[visit.visitor] = max(visit.used_at, used_at.get(visit.visitor, 0))
    for visitor, spellings in added.items():
        add(
            visits,
            key=new,
            visitor=visitor,
            spellings=json.dumps(spellings),
            used_at=used_at[visitor],
        )
