"""The route of the reports."""

from datetime import date

from pydantic import Field

from autocomplete.core.daily_commits import DAYS_KEPT
from autocomplete.results import Insight
from autocomplete.web.declaring import admin_query
from autocomplete.web.models import InCollection, PageSize


class InsightQuery(InCollection):
    """The period to report on, and the number of rows in each list."""

    days: int = Field(7, ge=1, le=DAYS_KEPT, description="How many days to report on.")
    until: date | None = Field(None, description="The last day, which defaults to today in UTC.")
    limit: PageSize = 20


ROUTES = [
    admin_query(
        "insight",
        "Report on the top, rising and unsuccessful searches of a period",
        InsightQuery,
        Insight,
        lambda history, query: history.insight(**dict(query)),
    ),
]
