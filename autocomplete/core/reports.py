"""Reports of how many results a search returns, and which of them stands.

The latest report stands. A sentence also keeps the earlier ones, so that when the latest is taken
back with its visitor, seed or source, the one before it stands again.
"""

from operator import attrgetter
from typing import NamedTuple

MAX_VISITORS_REPORTS = 8
"""A sentence keeps the reports of this many visitors. Older ones are dropped."""
MAX_ORIGINS_REPORTS = 32
"""The same for sources, seeds and imports, of which a nightly one would otherwise pile up."""


class ResultsReport(NamedTuple):
    """One statement of how many results a search returned."""

    results: int | None
    """None says that the number is no longer known."""
    at: float = 0
    visit_id: int = 0
    """A random number that the visitor's record holds too, or 0 if no visitor is on record."""
    origin: str = ""
    """The import, seed or source that made the report, if one did."""


def with_report(
    reports: list[ResultsReport], new: ResultsReport, now: float
) -> list[ResultsReport]:
    """Return the reports with the new one among them, oldest first.

    Each reporter keeps only their latest report. Of two with the same time, the new one is later.
    """
    # A report from the future, left by a clock that has since jumped back, must not win for ever.
    earlier = [report._replace(at=min(report.at, now)) for report in reports]
    in_order = sorted([*earlier, new], key=attrgetter("at"))
    latest = {(report.visit_id, report.origin): report for report in in_order}
    kept = [report for report in in_order if latest[report.visit_id, report.origin] is report]
    surplus = [report for report in kept if report.visit_id][:-MAX_VISITORS_REPORTS]
    surplus += [r for r in kept if r.origin and not r.visit_id][:-MAX_ORIGINS_REPORTS]
    return [report for report in kept if report not in surplus]
