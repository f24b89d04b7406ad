"""The routes of the synonyms."""

from pydantic import BaseModel, Field

from autocomplete.web import models
from autocomplete.web.declaring import admin_edit, admin_query
from autocomplete.web.models import InCollection, Text


class SetSynonyms(InCollection):
    """The groups that replace all synonyms."""

    groups: list[list[Text]] = Field(
        description="All groups of synonyms.", examples=[[["sofa", "couch"]]]
    )


class Synonyms(BaseModel):
    """A collection's groups of synonyms."""

    groups: list[list[str]]


ROUTES = [
    admin_query(
        "synonyms",
        "List the synonyms",
        models.InCollection,
        Synonyms,
        lambda history, query: Synonyms(groups=history.synonyms(query.collection)),
    ),
    admin_edit(
        "set-synonyms",
        "Replace all synonyms",
        SetSynonyms,
        lambda history, body: history.set_synonyms(body.groups, body.collection),
    ),
]
