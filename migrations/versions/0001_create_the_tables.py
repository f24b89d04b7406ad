"""Create the tables and the default collection."""

import secrets
import time

import sqlalchemy as sa
from alembic.operations import Operations

revision = "0001"
down_revision = None

KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")

# Each table's primary key, then its other columns. A trailing "?" allows null.
TABLES: dict[str, tuple[str, str]] = {
    "collections": (
        "collection",
        "matching settings replaced secret revision batch policy tidy_at?",
    ),
    "sentences": (
        "collection key",
        "text? seeded learned visitors pinned spellings? created_at used_at revision",
    ),
    "batches": ("collection revision", "batch size commits created_at"),
    "days": ("collection day", "commits"),
    "idempotency": ("collection token", "fingerprint counts created_at"),
    "visits": ("collection key visitor", "spellings used_at"),
    "blocks": ("collection key exact", "text"),
    "imports": ("collection digest", "done"),
}
KEYS = {"collection", "key", "token", "visitor", "digest"}
TEXTS = {"matching", "settings", "replaced", "secret", "text", "spellings", "fingerprint", "counts"}
FLAGS = {"pinned", "exact"}
INDEXES = [
    ("sentences", "feed", "revision", "revision <> 0"),
    ("idempotency", "age", "created_at", "created_at <> 0"),
    ("visits", "visitor", "visitor", "visitor <> ''"),
    ("visits", "age", "used_at", "used_at <> 0"),
]


def column(declared: str) -> sa.Column[str] | sa.Column[int] | sa.Column[bool]:
    name, nullable = declared.rstrip("?"), declared.endswith("?")
    if name in KEYS | TEXTS:
        return sa.Column(name, KEY if name in KEYS else sa.Text(), nullable=nullable)
    if name in FLAGS:
        return sa.Column(name, sa.Boolean(), nullable=nullable)
    return sa.Column(name, sa.BigInteger(), nullable=nullable, autoincrement=False)


def upgrade(op: Operations) -> None:
    made = {
        name: op.create_table(
            f"autocomplete_{name}",
            *map(column, f"{key} {others}".split()),
            sa.PrimaryKeyConstraint(*key.split()),
            sqlite_with_rowid=False,
        )
        for name, (key, others) in TABLES.items()
    }
    op.create_table(
        "autocomplete_seeds", sa.Column("revision", KEY, primary_key=True), sqlite_with_rowid=False
    )
    for table, name, indexed, condition in INDEXES:
        op.create_index(
            f"autocomplete_{table}_{name}",
            f"autocomplete_{table}",
            ["collection", indexed],
            sqlite_where=sa.text(condition),
            postgresql_where=sa.text(condition),
        )
    first = {"collection": "default", "revision": 0, "batch": secrets.randbits(62)}
    op.execute(
        made["collections"]
        .insert()
        .values(matching="folded", settings="{}", replaced="{}", **first)
        .values(secret=secrets.token_hex(32), policy=secrets.randbits(62))
    )
    op.execute(
        made["batches"].insert().values(size=0, commits=0, created_at=int(time.time()), **first)
    )


def downgrade(op: Operations) -> None:
    for name in [*TABLES, "seeds"]:
        op.drop_table(f"autocomplete_{name}")
