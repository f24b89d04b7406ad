"""The route that lists the audit trail."""

from pydantic import BaseModel

from autocomplete.core.settings import EVERY
from autocomplete.features.audit import trail
from autocomplete.results import AuditEntry
from autocomplete.web.callers import Caller
from autocomplete.web.models import InAnyCollection, Offset, PageSize
from autocomplete.web.site import Route, Site


class AuditQuery(InAnyCollection):
    """Which page of the audit trail to list."""

    limit: PageSize = 100
    offset: Offset = 0


class AuditTrail(BaseModel):
    """Admins' changes, newest first."""

    entries: list[AuditEntry]


def _audit(site: Site, query: AuditQuery, caller: Caller) -> AuditTrail:
    """List the audit trail. A tenant does not see that of an earlier collection with their name."""
    names = caller.collections if query.collection == EVERY else [query.collection]
    entries = trail.newest(
        site.runtime.database,
        None if names is None else list(names),
        query.limit,
        query.offset,
        with_dropped=caller.is_operator,
    )
    return AuditTrail(entries=entries)


ROUTES = [
    Route(
        "GET",
        "/admin/audit",
        "admin",
        "List who changed what, newest first",
        _audit,
        AuditQuery,
        AuditTrail,
        takes_every_collection=True,
    ),
]
