"""Move the daily statistics out of the JSON of sentences, visitors' records and seeds' receipts.

A sentence held the sums, and a record or a receipt repeated its own part of them. In the table,
each search is counted in one row, which names the visitor and the seed that can take it back.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial

import sqlalchemy as sa
from alembic.operations import Operations

from autocomplete.db.rewriting import Row, StoredRows, packed, unpacked

revision = "0017"
down_revision = "0016"

KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
TABLE = "autocomplete_daily_stats"
NUMBERS = ("searches", "picked", "keystrokes_saved")
INDEXES = {"age": (["day"], "day <> 0"), "typed": (["key", "typed"], "typed <> ''")}

Stats = Counter[tuple[str, int, str]]
"""Numbers by the unanswered text or "", the day, and the name of the column."""
Scope = Callable[[str], str]
"""Gives the key of the visitors' rows for an unanswered text of one sentence, or for ""."""


def _scope(secret: str, key: str, typed: str) -> str:
    digest = hashlib.blake2b(typed.encode(), key=secret.encode(), digest_size=16).hexdigest()
    return f"{key}\2{digest}" if typed else key


def _secrets(op: Operations) -> dict[str, str]:
    found = op.get_bind().execute(
        sa.text("SELECT collection, secret FROM autocomplete_collections")
    )
    return {row.collection: row.secret for row in found}


def _by_key(rows: StoredRows, name: str, sentences: list[Row]) -> dict[str, dict[str, Row]]:
    """Return the visitors' rows of these sentences, by their key and their visitor."""
    found: dict[str, dict[str, Row]] = defaultdict(dict)
    for row in rows.every(
        name, rows.c.key.between(sentences[0]["key"], sentences[-1]["key"] + "\3")
    ):
        found[row["key"]][row["visitor"]] = row
    return found


def upgrade(op: Operations) -> None:
    op.create_table(
        TABLE,
        *(
            sa.Column(name, KEY, primary_key=True)
            for name in ("collection", "key", "visitor", "origin", "typed")
        ),
        sa.Column("day", sa.BigInteger(), primary_key=True, autoincrement=False),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in (*NUMBERS, "visitors")),
        sqlite_with_rowid=False,
    )
    sentences, visits, table = (StoredRows(op, n) for n in ("sentences", "visits", "daily_stats"))
    for name, secret in _secrets(op).items():
        for page in sentences.pages(name, sentences.c.insight.is_not(None)):
            records = _by_key(visits, name, page)
            table.put(name, (row for each in page for row in _rows(each, records, secret)))
    for name, (columns, condition) in INDEXES.items():
        where = sa.text(condition)
        indexed = ["collection", *columns]
        op.create_index(
            f"{TABLE}_{name}", TABLE, indexed, sqlite_where=where, postgresql_where=where
        )
    op.drop_column("autocomplete_sentences", "insight")


def _flat(stored: Row) -> Stats:
    """Return the numbers in the JSON of some statistics."""
    return Counter(
        {
            (typed, int(day), name): number
            for typed, part in ({"": stored} | stored.get("misses", {})).items()
            for day, numbers in part.get("days", {}).items()
            for name, number in zip(NUMBERS, numbers, strict=True)
        }
    )


def _parts(
    sentence: Row, records: dict[str, dict[str, Row]], scope: Scope
) -> dict[tuple[str, str], Stats]:
    """Split the sentence's statistics by visitor and origin, so that the parts add up to them."""
    stored = unpacked(sentence["insight"])
    left, parts = _flat(stored), {}
    receipts = unpacked(sentence["receipts"])
    of_seeds = {origin: _flat(each.get("daily_stats", {})) for origin, each in receipts.items()}

    def take(visitor: str, origin: str, claim: Stats) -> Stats:
        parts[visitor, origin] = taken = claim & left
        left.subtract(taken)
        return taken

    for visitor, record in records[scope("")].items():
        effects = unpacked(record["effects"])
        rows = {typed: records[scope(typed)].get(visitor) for typed in stored.get("misses", ())}
        misses = {typed: unpacked(row["effects"]) for typed, row in rows.items() if row}
        own = _flat(effects | {"misses": misses})
        for origin, part in effects.get("seeds", {}).items():
            if origin in of_seeds:
                claim = _flat(part.get("daily_stats", {})) & own & of_seeds[origin]
                taken = take(visitor, origin, claim)
                own -= taken
                of_seeds[origin] -= taken
        take(visitor, "", own)
    for origin, claim in of_seeds.items():
        take("", origin, claim)
    return parts | {("", ""): +left}


def _rows(sentence: Row, records: dict[str, dict[str, Row]], secret: str) -> Iterator[Row]:
    """Yield the rows for one sentence's statistics."""
    key, misses = sentence["key"], unpacked(sentence["insight"]).get("misses", {})
    parts = _parts(sentence, records, partial(_scope, secret, key))
    named: dict[str, set[str]] = defaultdict(set)
    for (visitor, _), stats in parts.items():
        for typed, _, _ in stats:
            named[typed].add(visitor)
    for (visitor, origin), stats in parts.items():
        for typed, day in {each[:2] for each in stats}:
            # The number of visitors is needed only if the rows do not name all of them.
            visitors = misses.get(typed, {}).get("visitors", 0)
            visitors = visitors if visitors > len(named[typed] - {""}) else 0
            numbers = {name: stats[typed, day, name] for name in NUMBERS} | {"visitors": visitors}
            yield dict(key=key, visitor=visitor, origin=origin, typed=typed, day=day, **numbers)


def downgrade(op: Operations) -> None:
    op.add_column("autocomplete_sentences", sa.Column("insight", sa.Text()))
    sentences, visits, table = (StoredRows(op, n) for n in ("sentences", "visits", "daily_stats"))
    for name, secret in _secrets(op).items():
        for page in sentences.pages(name):
            records, stats = _by_key(visits, name, page), defaultdict(list)
            for row in table.every(name, table.c.key.between(page[0]["key"], page[-1]["key"])):
                stats[row["key"]].append(row)
            changed = [each for each in page if each["key"] in stats]
            for each in changed:
                key = each["key"]
                _pack(each, stats[key], records, partial(_scope, secret, key))
            sentences.put(name, changed)
            visits.put(name, (row for own in records.values() for row in own.values()))
    op.drop_table(TABLE)


def _nested(rows: list[Row]) -> Row:
    """Return the JSON for the sums of these rows."""
    by_text: dict[str, Row] = defaultdict(lambda: {"days": {}})
    for row in rows:
        days = by_text[row["typed"]]["days"]
        so_far = zip(NUMBERS, days.get(row["day"], (0, 0, 0)), strict=True)
        days[row["day"]] = [number + row[name] for name, number in so_far]
    whole = by_text.pop("", {"days": {}})
    for typed, miss in by_text.items():
        own = [row for row in rows if row["typed"] == typed]
        named = {row["visitor"] for row in own} - {""}
        miss["visitors"] = max(len(named), *(row["visitors"] for row in own))
    return whole | {"misses": by_text}


def _pack(sentence: Row, rows: list[Row], records: dict[str, dict[str, Row]], scope: Scope) -> None:
    """Put one sentence's statistics back into its row, its receipts and its visitors' records."""
    receipts, by_visitor = unpacked(sentence["receipts"]), defaultdict(list)
    for origin, receipt in receipts.items():
        receipt["daily_stats"] = _nested([row for row in rows if row["origin"] == origin])
    sentence |= {"insight": packed(_nested(rows)), "receipts": packed(receipts)}
    for row in rows:
        by_visitor[row["visitor"]].append(row)
    for visitor, record in records[scope("")].items():
        own, effects = by_visitor[visitor], unpacked(record["effects"])
        for origin, part in effects.get("seeds", {}).items():
            part["daily_stats"] = _nested([row for row in own if row["origin"] == origin])
        stats = _nested(own)
        record["effects"] = packed(effects | {"days": stats["days"]})
        for typed, miss in stats["misses"].items():
            searches = sum(numbers[0] for numbers in miss["days"].values())
            records[scope(typed)][visitor] = record | {
                "key": scope(typed),
                "spellings": packed({"": searches}),
                "effects": packed({"days": miss["days"]}),
            }
