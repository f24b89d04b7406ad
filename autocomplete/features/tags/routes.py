"""The routes that list and drop tags."""

from pydantic import BaseModel, Field

from autocomplete.web import models
from autocomplete.web.declaring import admin_edit, admin_query
from autocomplete.web.models import InCollection


class OneTag(InCollection):
    """A request about one tag."""

    tag: str = Field(description="The tag's name.")


class TagNames(BaseModel):
    """A collection's tags."""

    tags: list[str]


ROUTES = [
    admin_query(
        "tags",
        "List the tags",
        models.InCollection,
        TagNames,
        lambda history, query: TagNames(tags=history.tags(query.collection)),
    ),
    admin_edit("drop-tag", "Remove a tag", OneTag, lambda h, body: h.drop_tag(**dict(body))),
]
