"""Move the receipts of seeds and sources out of the JSON of sentences and visitors' records.

A receipt held all that a seed had added, and a visitor's record repeated its own part. In the
table, that part has a row of its own, and the seed's row holds the rest.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator

import sqlalchemy as sa
from alembic.operations import Operations

from autocomplete.db.rewriting import Row, StoredRows, packed, stored_settings, unpacked

revision = "0018"
down_revision = "0017"

KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
COUNTS = ("seeded", "learned", "visitors")


def upgrade(op: Operations) -> None:
    op.create_table(
        "autocomplete_contributions",
        *(sa.Column(n, KEY, primary_key=True) for n in ("collection", "key", "visitor", "origin")),
        *(
            sa.Column(name, sa.BigInteger(), nullable=False)
            for name in ("change_number", "seeded", "learned")
        ),
        sa.Column("spelling", sa.Text()),
        sa.Column("details", sa.Text()),
        sqlite_with_rowid=False,
    )
    sentences, visits, table = (StoredRows(op, n) for n in ("sentences", "visits", "contributions"))
    for name, settings in stored_settings(op).items():
        for page in sentences.pages(name, sentences.c.receipts.is_not(None)):
            records = defaultdict(list)
            in_page = visits.c.key.between(page[0]["key"], page[-1]["key"])
            for record in visits.every(name, in_page, visits.c.effects.contains('"seeds":')):
                records[record["key"]].append(record)
            days = settings.get("half_life_days")
            table.put(name, (row for e in page for row in _rows(e, records[e["key"]], days)))
    op.drop_column("autocomplete_sentences", "receipts")


def _rows(sentence: Row, records: list[Row], half_life_days: float | None) -> Iterator[Row]:
    """Yield the rows for one sentence's receipts, which are numbered in their order."""
    for number, (origin, receipt) in enumerate(unpacked(sentence["receipts"]).items()):
        common = {"key": sentence["key"], "origin": origin, "change_number": number}
        for record in records:
            if (part := unpacked(record["effects"])["seeds"].get(origin)) is not None:
                _limit(part, receipt)
                _add(receipt, part, -1, half_life_days)
                yield common | _columns(part) | {"visitor": record["visitor"]}
        yield common | _columns(receipt) | {"visitor": ""}


def _columns(receipt: Row) -> Row:
    counts = {name: receipt.get(name, 0) for name in ("seeded", "learned")}
    elsewhere = {*counts, "daily_stats", "text"}
    return counts | {"details": packed({n: v for n, v in receipt.items() if n not in elsewhere})}


def _limit(part: Row, whole: Row) -> None:
    """Lower a visitor's part to what the receipt still holds, as after an admin's `set_count`."""
    part |= {name: min(part[name], whole.get(name, 0)) for name in COUNTS if name in part}
    if "spellings" in part:
        part["spellings"] = Counter(part["spellings"]) & Counter(whole.get("spellings"))
    for tag, tally in part.get("tags", {}).items():
        _limit(tally, whole.get("tags", {}).get(tag, {}))


def _add(whole: Row, part: Row, sign: int, half_life_days: float | None) -> None:
    """Add a visitor's part to a receipt, or with a sign of -1 take it away."""
    whole |= {name: whole.get(name, 0) + sign * part[name] for name in COUNTS if name in part}
    for spelling, times in part.get("spellings", {}).items():
        spellings = whole.setdefault("spellings", {})
        spellings[spelling] = spellings.get(spelling, 0) + sign * times
    for tag, tally in part.get("tags", {}).items():
        _add(whole.setdefault("tags", {}).setdefault(tag, {}), tally, sign, half_life_days)
    if "last_used_at" in part:
        first, last = part["first_used_at"], part["last_used_at"]
        whole["first_used_at"] = min(whole.get("first_used_at") or first, first)
        whole["last_used_at"] = max(whole.get("last_used_at") or last, last)
    if half_life_days and "heat" in part:
        weight, at, uses = part["heat"]
        heats = [whole.get("heat", (0, at, 0)), (sign * weight, at, sign * uses)]
        latest, half_life = max(at for _, at, _ in heats), half_life_days * 86400
        weight = sum(weight * 2 ** ((at - latest) / half_life) for weight, at, _ in heats)
        whole["heat"] = max(weight, 0), latest, max(sum(uses for _, _, uses in heats), 0)


def downgrade(op: Operations) -> None:
    op.add_column("autocomplete_sentences", sa.Column("receipts", sa.Text()))
    sentences, visits, table = (StoredRows(op, n) for n in ("sentences", "visits", "contributions"))
    for name, settings in stored_settings(op).items():
        for page in sentences.pages(name):
            first, last = page[0]["key"], page[-1]["key"]
            receipts: dict[str, Row] = defaultdict(dict)
            parts: dict[tuple[str, str], Row] = defaultdict(dict)
            rows = table.every(name, table.c.key.between(first, last))
            for row in sorted(rows, key=lambda row: (row["visitor"], row["change_number"])):
                key, origin = row["key"], row["origin"]
                own = unpacked(row["details"]) | {n: row[n] for n in ("seeded", "learned")}
                spelling = row["spelling"] or key
                own.setdefault("spellings", {spelling: row["seeded"] + row["learned"]})
                if row["visitor"]:
                    parts[key, row["visitor"]][origin] = own
                    _add(receipts[key][origin], own, 1, settings.get("half_life_days"))
                else:
                    receipts[key][origin] = own
            changed = (each for each in page if each["key"] in receipts)
            sentences.put(name, (r | {"receipts": packed(receipts[r["key"]])} for r in changed))
            records = visits.every(name, visits.c.key.between(first, last))
            for record in records:
                if seeds := parts[record["key"], record["visitor"]]:
                    record["effects"] = packed(unpacked(record["effects"]) | {"seeds": seeds})
            visits.put(name, records)
    op.drop_table("autocomplete_contributions")
