"""Telling the commits of a Flask host's own views who has sent the request that they answer."""

from flask import current_app, has_request_context, request
from flask.sansio.app import App

from autocomplete import committing
from autocomplete.settings import WebSettings
from autocomplete.web import origins, proxies
from autocomplete.web.callers import Callers, Loaders

_KEY = "autocomplete.senders"


def identify_in(app: App, settings: WebSettings, loaders: Loaders | None = None) -> None:
    """Identify the senders of this app's requests as routes with these settings do."""
    app.extensions.setdefault(_KEY, (settings, Callers(settings, loaders)))


def _present_sender() -> committing.Sender | None:
    """Return who has sent the present request, if that is to an app that has our routes."""
    if not has_request_context() or _KEY not in current_app.extensions:
        return None
    (settings, callers), environ = current_app.extensions[_KEY], request.environ
    caller = callers.with_host_user(callers.by_bearer(environ))
    visitor = caller.user
    if visitor is None and "trusted" not in caller.rights:
        visitor = proxies.client_address(environ, settings.trusted_proxies)
    return committing.Sender(request.remote_addr, visitor, not origins.is_outsider(environ, caller))


committing.FINDERS.append(_present_sender)
