"""What the routes of one mounted service share, and how a route is declared."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from flask import Request
from pydantic import BaseModel

from autocomplete.service import Autocomplete, inside_of
from autocomplete.settings import WebSettings
from autocomplete.web import proxies
from autocomplete.web.access import Access, Guard
from autocomplete.web.callers import Caller, Loaders
from autocomplete.web.parsing import MAX_BODY
from autocomplete.web.replies import JSON

if TYPE_CHECKING:
    from autocomplete.web.metrics import Metrics


class Site:
    def __init__(
        self, history: Autocomplete, settings: WebSettings, loaders: Loaders | None = None
    ) -> None:
        self.history = history
        self.inside = inside_of(history)
        self.settings = settings
        self.access = Access(settings, self.inside, loaders)
        self.metrics: Metrics | None = None
        if settings.has_admins:  # Otherwise nobody could read them.
            # Late: prometheus_client chooses its multi-process mode when it is first imported.
            from autocomplete.web import metrics

            self.metrics = metrics.Metrics(history)

    def as_sent(self, request: Request) -> Request:
        """With the address that the client used, for building links."""
        environ = proxies.as_sent(request.environ, self.settings.trusted_proxies)
        return Request(environ, populate_request=False, shallow=True)


@dataclass(frozen=True)
class Route:
    """One declaration gives Flask its view and /openapi.json its entry."""

    method: Literal["GET", "POST"]
    path: str
    guard: Guard
    summary: str
    handler: Callable[[Site, Any, Caller], object]
    """Takes the validated input. Returns a Reply, a value to send as JSON, or a PendingCommit."""
    input: type[BaseModel] | None = None
    """The query of a GET, the body of a POST. It names the collection that the guard checks."""
    output: Any = None
    """The type of the JSON answer."""
    other_outputs: Mapping[str, Any] = field(default_factory=dict)
    max_body: int = MAX_BODY
    takes_every_collection: bool = False
    """The collection may be "*". The handler must then keep to the caller's own."""

    @cached_property
    def fields(self) -> frozenset[str]:
        return frozenset(self.input.model_fields if self.input else ())

    @property
    def name(self) -> str:
        return self.path.strip("/").replace(".", "_").replace("/", "_") or "home"

    @property
    def outputs(self) -> Mapping[str, Any]:
        return {**({JSON: self.output} if self.output else {}), **self.other_outputs}
