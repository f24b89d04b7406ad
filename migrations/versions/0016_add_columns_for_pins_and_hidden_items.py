"""Give a pin's times and an item's `hidden` their columns, and list all reports in one way.

Release 1.1 kept one report of results with the sentence, and the earlier ones with their visitors
and sources. Release 1.2 wrote the report that stands both in that form and in its list.
"""

import json
from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from alembic.operations import Operations

from autocomplete.db.rewriting import Row, StoredRows, packed, stored_settings, unpacked

revision = "0016"
down_revision = "0015"

SENTENCES = "autocomplete_sentences"
PIN_TIMES = ("pin_start", "pin_end")
# Release 1.0 left these behind when it made a row a tombstone.
OPTIONAL = ("approved", "results", "details", "insight", "receipts")

Report = list[Any]
"""The number of results, the time, the visitor's report id or 0, and the origin or ""."""


def upgrade(op: Operations) -> None:
    op.add_column(SENTENCES, sa.Column("hidden", sa.Boolean()))
    for name in PIN_TIMES:
        op.add_column(SENTENCES, sa.Column(name, sa.BigInteger()))
    sentences = StoredRows(op, "sentences")
    visits, shares = StoredRows(op, "visits"), StoredRows(op, "source_shares")
    row = sentences.c
    is_tombstone = (row.seeded == 0) & (row.learned == 0) & ~row.pinned
    has_leftovers = is_tombstone & sa.or_(*(row[name].is_not(None) for name in OPTIONAL))
    has_old_details = row.details.contains('"word":') | row.details.contains('"pin_')
    for name, settings in stored_settings(op).items():
        for page in sentences.pages(name, has_leftovers):
            sentences.put(name, (each | dict.fromkeys(OPTIONAL) for each in page))
        replaced, of_sources = _replaced_reports(visits, name), _reports_of_sources(shares, name)
        for page in sentences.pages(name, row.results.is_not(None) | has_old_details):
            for each in page:
                details = unpacked(each["details"])
                _move_pin_times(each, details)
                reports = _take_reports(each, details)
                if settings.get("kind") == "items":
                    each["hidden"], each["results"] = each["results"] == 0 or None, None
                elif reports:
                    reports = _with_those_replaced(reports, replaced[each["key"]])
                    details["reports"] = _with_those_of_sources(reports, of_sources[each["key"]])
                each["details"] = packed(details)
            sentences.put(name, page)
    _index_rows_without_results(op, "(results = 0 OR hidden IS NOT NULL)")


def _move_pin_times(row: Row, details: Row) -> None:
    for name in PIN_TIMES:
        if (seconds := details.pop(name, None)) is not None and row["pinned"]:
            row[name] = round(seconds * 1e6)


def _take_reports(row: Row, details: Row) -> list[Report]:
    """Remove the reports from the details, in whichever form they are, and return them."""
    listed, standing = details.pop("reports", []), details.pop("word", None)
    if listed or row["results"] is None:
        return list(listed)
    return [[*(standing or (row["results"], 0, 0)), ""]]


def _replaced_reports(visits: StoredRows, name: str) -> dict[str, dict[int, Report | None]]:
    """Return the report that each visitor on record has replaced, by key and report id."""
    found: dict[str, dict[int, Report | None]] = defaultdict(dict)
    for visit in visits.every(name, visits.c.effects.contains('"word":')):
        effects = unpacked(visit["effects"])
        found[visit["key"]][effects["word"]] = effects.get("word_before")
    return found


def _with_those_replaced(reports: list[Report], replaced: dict[int, Report | None]) -> list[Report]:
    """Put the reports that these have replaced before them, unless their visitors are gone."""
    while (earlier := replaced.get(reports[0][2])) and earlier[0] is not None:
        reporter = earlier[2]
        is_listed = any(report[2:] == [reporter, ""] for report in reports)
        if is_listed or (reporter and reporter not in replaced):
            break
        reports = [[*earlier, ""], *reports]
    return reports


def _reports_of_sources(shares: StoredRows, name: str) -> dict[str, dict[str, int]]:
    """Return the numbers of results that sources state, by key and origin."""
    found: dict[str, dict[str, int]] = defaultdict(dict)
    share = shares.c.share
    for row in shares.every(name, share.startswith("["), ~share.endswith("null]")):
        for results in json.loads(row["share"])[3:]:
            found[row["key"]][f"source {row['source']}"] = results
    return found


def _with_those_of_sources(reports: list[Report], stated: dict[str, int]) -> list[Report]:
    """Name the source of each report that came from one, and list those that were overwritten."""
    for origin, results in sorted(stated.items(), reverse=True):
        if all(report[3] != origin for report in reports):
            unnamed = [each for each in reports if (each[0], *each[2:]) == (results, 0, "")]
            if unnamed:
                unnamed[0][3] = origin
            else:
                reports = [[results, 0, 0, origin], *reports]
    return reports


def _index_rows_without_results(op: Operations, condition: str) -> None:
    name, where = f"{SENTENCES}_without_results", sa.text(f"first_used_at <> 0 AND {condition}")
    op.drop_index(name, SENTENCES)
    columns = ["collection", sa.text("(seeded + learned) DESC"), "key"]
    op.create_index(name, SENTENCES, columns, sqlite_where=where, postgresql_where=where)  # type: ignore[arg-type]


def downgrade(op: Operations) -> None:
    _index_rows_without_results(op, "results = 0")
    sentences = StoredRows(op, "sentences")
    is_affected = sa.or_(*(sentences.c[n].is_not(None) for n in ("results", "hidden", *PIN_TIMES)))
    for name in stored_settings(op):
        for page in sentences.pages(name, is_affected):
            for row in page:
                details = unpacked(row["details"])
                details |= {each: row[each] / 1e6 for each in PIN_TIMES if row[each] is not None}
                if row["hidden"]:
                    row["results"] = 0
                elif row["results"] is not None:
                    details["word"] = details["reports"][-1][:3]
                row["details"] = packed(details)
            sentences.put(name, page)
    for name in ("hidden", *PIN_TIMES):
        op.drop_column(SENTENCES, name)
