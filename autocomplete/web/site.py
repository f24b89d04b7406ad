"""What the routes of one mounted service share, and how a route is declared."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from flask import Request
from pydantic import BaseModel

from autocomplete.history import Autocomplete
from autocomplete.settings import WebSettings
from autocomplete.web import proxies
from autocomplete.web.access import Access, Guard
from autocomplete.web.callers import Caller, Loaders
from autocomplete.web.parsing import MAX_BODY
from autocomplete.web.replies import JSON

if TYPE_CHECKING:
    from autocomplete.web.metrics import Metrics


class Site:
    """A history as it is served over HTTP, with its settings, access rules and metrics."""

    def __init__(
        self, history: Autocomplete, settings: WebSettings, loaders: Loaders | None = None
    ) -> None:
        self.history = history
        self.runtime = history.runtime_at_rest
        self.settings = settings
        self.access = Access(settings, self.runtime, loaders)
        self.metrics: Metrics | None = None
        if settings.has_admins:  # Otherwise nobody could read them.
            # It is imported late, as prometheus_client chooses its multi-process mode on import.
            from autocomplete.web import metrics

            self.metrics = metrics.Metrics(self.runtime)

    def as_sent(self, request: Request) -> Request:
        """Return the request with the address that the client used, for building links."""
        environ = proxies.as_sent(request.environ, self.settings.trusted_proxies)
        return Request(environ, populate_request=False, shallow=True)


@dataclass(frozen=True)
class Route:
    """The one declaration of a route, which gives Flask its view and /openapi.json its entry."""

    method: Literal["GET", "POST"]
    path: str
    guard: Guard
    summary: str
    handler: Callable[[Site, Any, Caller], object]
    """It takes the validated input, and returns a Reply or a value to send as JSON."""
    input: type[BaseModel] | None = None
    """The model of a GET's query or a POST's body. Its `collection` is the one that is checked."""
    output: Any = None
    """The type of the JSON answer."""
    other_outputs: Mapping[str, Any] = field(default_factory=dict)
    """The types of any other answers, by their content type."""
    max_body: int = MAX_BODY
    takes_every_collection: bool = False
    """The collection may be "*". The handler must then keep to the caller's own."""
    sections: Callable[[Any], Collection[str]] | None = None
    """It returns the collections that the input names in place of its `collection`, if any."""

    @cached_property
    def fields(self) -> frozenset[str]:
        """The names of the parameters that the route reads."""
        return frozenset(self.input.model_fields if self.input else ())

    @property
    def name(self) -> str:
        """The route's endpoint name in Flask, which hosts may pass to `url_for`."""
        return self.path.strip("/").replace(".", "_").replace("/", "_") or "home"

    @property
    def outputs(self) -> Mapping[str, Any]:
        """The types of all its successful answers, by their content type."""
        return {**({JSON: self.output} if self.output else {}), **self.other_outputs}
