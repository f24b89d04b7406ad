"""The routes that list, count and explain sentences."""

from pydantic import Field

from autocomplete.results import Explanation, Only, Order, SentencePage, Stats
from autocomplete.web import models
from autocomplete.web.declaring import admin_query
from autocomplete.web.models import InCollection, Offset, OneText, OnlyTags, PageSize, PreferredTags


class SentencesQuery(InCollection):
    """Which page of which stored sentences to list."""

    search: str = Field("", description="List only the sentences that contain this text.")
    order: Order = Field(
        "count", description="Whether the highest counts or the newest come first."
    )
    hidden: bool = Field(False, description="If true, list only those that are not suggested.")
    only: Only | None = Field(None, description="List only the sentences of this group.")
    limit: PageSize = 50
    offset: Offset = 0


class ExplainQuery(OneText):
    """A sentence to explain, and the question for which to explain its place."""

    prefix: str | None = Field(None, description="What was typed. It defaults to the whole text.")
    tags: OnlyTags = None
    prefer: PreferredTags = None


ROUTES = [
    admin_query(
        "stats",
        "Get a collection's totals, and its commits per day",
        models.InCollection,
        Stats,
        lambda history, query: history.stats(query.collection),
    ),
    admin_query(
        "sentences",
        "List and search the sentences, including hidden ones",
        SentencesQuery,
        SentencePage,
        lambda history, query: history.sentences(**dict(query)),
    ),
    admin_query(
        "explain",
        "Say why a sentence is or is not suggested",
        ExplainQuery,
        Explanation,
        lambda history, query: history.explain(**dict(query)),
    ),
]
