"""What the routes of one mounted service share, and how a route is declared."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from flask import Request
from pydantic import BaseModel

from autocomplete.service import Autocomplete, Inside
from autocomplete.settings import WebSettings
from autocomplete.web import proxies
from autocomplete.web.access import Access
from autocomplete.web.parsing import MAX_BODY
from autocomplete.web.replies import JSON

if TYPE_CHECKING:
    from autocomplete.web.metrics import Metrics


class Site:
    def __init__(self, history: Autocomplete, settings: WebSettings) -> None:
        self.history = history
        self.inside = Inside(history)
        self.settings = settings
        self.access = Access(settings)
        self.metrics: Metrics | None = None
        if settings.admin_token:  # Without it, nobody could read them.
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
    summary: str
    handler: Callable[[Site, Any], object]
    """Takes the validated input. Returns a Reply, or a value to send as JSON."""
    input: type[BaseModel] | None = None
    """The query of a GET, the body of a POST."""
    output: Any = None
    """The type of the JSON answer."""
    other_outputs: Mapping[str, Any] = field(default_factory=dict)
    guard: Literal["admin", "commit", "batch"] | None = None
    max_body: int = MAX_BODY

    @property
    def outputs(self) -> Mapping[str, Any]:
        return {**({JSON: self.output} if self.output else {}), **self.other_outputs}
