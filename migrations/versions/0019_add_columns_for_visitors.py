"""Give the parts of a visitor's record their columns, and the audit trail's visitors a table."""

import json
from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from alembic.operations import Operations

from autocomplete.db.rewriting import Row, StoredRows, packed, stored_settings, unpacked

revision = "0019"
down_revision = "0018"

KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
VISITS, AUDIT_VISITORS = "autocomplete_visits", "autocomplete_audit_visitors"
HEAT = ("heat_weight", "heat_at", "heat_uses")
INDEXES = {"visitor": ("visitor", "visitor <> ''"), "age": ("used_at", "used_at <> 0")}
# These stood between a sentence's key and its tag, or the hash of one of its unanswered texts.
TAG, UNANSWERED = "\1", "\2"


def _keys(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, KEY, primary_key=True) for name in names]


def _index(op: Operations, table: str, name: str) -> None:
    column, where = INDEXES[name][0], sa.text(INDEXES[name][1])
    indexed = ["collection", column]
    op.create_index(f"{table}_{name}", table, indexed, sqlite_where=where, postgresql_where=where)


def _start_new_visits(op: Operations, *columns: sa.Column[Any]) -> tuple[StoredRows, StoredRows]:
    """Set the table aside and make another, since SQLite cannot change a primary key."""
    op.rename_table(VISITS, f"{VISITS}_before")
    op.create_table(VISITS, *columns, sqlite_with_rowid=False)
    return StoredRows(op, "visits_before"), StoredRows(op, "visits")


def _finish_new_visits(op: Operations) -> None:
    op.drop_table(f"{VISITS}_before")
    for name in INDEXES:
        _index(op, VISITS, name)


def upgrade(op: Operations) -> None:
    old, new = _start_new_visits(
        op,
        *_keys("collection", "key", "tag", "visitor"),
        sa.Column("searches", sa.BigInteger(), nullable=False),
        sa.Column("own", sa.BigInteger(), nullable=False),
        sa.Column("counted", sa.Boolean(), nullable=False),
        sa.Column("used_at", sa.BigInteger(), nullable=False),
        sa.Column("spellings", sa.Text()),
        sa.Column("report_id", sa.BigInteger()),
        sa.Column("heat_weight", sa.Float()),
        sa.Column("heat_at", sa.Float()),
        sa.Column("heat_uses", sa.BigInteger()),
    )
    sentences = StoredRows(op, "sentences")
    for name in stored_settings(op):
        guarded = _guarded_scopes(sentences, name)
        # The daily statistics name the visitors of unanswered texts.
        for page in old.pages(name, ~old.c.key.contains(UNANSWERED)):
            new.put(name, (_unpacked_visit(row, row["key"] in guarded) for row in page))
    _finish_new_visits(op)
    _link_the_audit_trail(op)


def _guarded_scopes(sentences: StoredRows, name: str) -> set[str]:
    """Return the old keys of the sentences and tags whose searches count as visitors' searches."""
    row, scopes = sentences.c, set()
    for page in sentences.pages(
        name, (row.from_visitors > 0) | row.details.contains("from_visitors")
    ):
        for each in page:
            tags = unpacked(each["details"]).get("tags", {})
            tallies = {"": each} | {TAG + tag: tally for tag, tally in tags.items()}
            scopes |= {each["key"] + end for end, t in tallies.items() if t.get("from_visitors")}
    return scopes


def _unpacked_visit(old: Row, is_guarded: bool) -> Row:
    key, _, tag = old["key"].partition(TAG)
    spellings, effects = unpacked(old["spellings"]), unpacked(old["effects"])
    searches = sum(spellings.values())
    return old | {
        "key": key,
        "tag": tag,
        "searches": searches,
        "own": 0 if is_guarded else searches,
        "spellings": None if tag or spellings == {key: searches} else old["spellings"],
        "report_id": effects.get("word"),
        **dict(zip(HEAT, effects.get("heat", (None, 0, 0)), strict=True)),
    }


def _link_the_audit_trail(op: Operations) -> None:
    op.create_table(
        AUDIT_VISITORS,
        *_keys("collection"),
        *(
            sa.Column(n, sa.BigInteger(), primary_key=True, autoincrement=False)
            for n in ("at", "id")
        ),
        *_keys("visitor"),
        sqlite_with_rowid=False,
    )
    audit, links = StoredRows(op, "audit"), StoredRows(op, "audit_visitors")
    for name in stored_settings(op):
        for page in audit.pages(name, audit.c.visitors.is_not(None)):
            links.put(name, (e | {"visitor": v} for e in page for v in set(e["visitors"].split())))
    _index(op, AUDIT_VISITORS, "visitor")
    op.drop_column("autocomplete_audit", "visitors")


def downgrade(op: Operations) -> None:
    new, old = _start_new_visits(
        op,
        *_keys("collection", "key", "visitor"),
        sa.Column("spellings", sa.Text(), nullable=False),
        sa.Column("used_at", sa.BigInteger(), nullable=False),
        sa.Column("counted", sa.Boolean(), nullable=False, server_default=sa.true()),
        sa.Column("effects", sa.Text()),
    )
    op.add_column("autocomplete_audit", sa.Column("visitors", sa.Text()))
    audit, links = StoredRows(op, "audit"), StoredRows(op, "audit_visitors")
    for name in stored_settings(op):
        for page in new.pages(name):
            old.put(name, map(_packed_visit, page))
        visitors = defaultdict(list)
        for link in links.every(name):
            visitors[link["at"], link["id"]].append(link["visitor"])
        for page in audit.pages(name, audit.c.key.is_not(None)):
            audit.put(
                name, (e | {"visitors": " ".join(visitors[e["at"], e["id"]]) or None} for e in page)
            )
    _finish_new_visits(op)
    op.drop_table(AUDIT_VISITORS)


def _packed_visit(new: Row) -> Row:
    key, tag = new["key"], new["tag"]
    effects = {"word": new["report_id"]} if new["report_id"] else {}
    if new["heat_weight"] is not None:
        effects["heat"] = [new[name] for name in HEAT]
    return new | {
        "key": key + TAG + tag if tag else key,
        "spellings": new["spellings"] or json.dumps({"" if tag else key: new["searches"]}),
        "effects": packed(effects),
    }
