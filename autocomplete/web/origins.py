"""Where a request comes from: this machine, a back end that does not say so, or the outside."""

from typing import Any
from urllib.parse import urlsplit

from autocomplete import committing
from autocomplete.features.visitors.addresses import is_loopback
from autocomplete.web import proxies
from autocomplete.web.callers import Caller, Environ
from autocomplete.web.headers import environ_of

_FORWARDING_HEADERS = ("HTTP_FORWARDED", "HTTP_X_FORWARDED_FOR", "HTTP_X_REAL_IP", "HTTP_VIA")


def is_outsider(environ: Environ, caller: Caller) -> bool:
    """Return True unless the request has one of the owner's tokens, or is from this machine."""
    return not (caller.speaks_for_the_owner or is_from_this_machine(environ))


def is_from_this_machine(environ: Environ) -> bool:
    """Return True if a program on this machine has made the request, and has not passed it on.

    A proxy on this machine has a loopback address too. It gives itself away by a forwarding header,
    by the site's name, or by HTTP/1.0, which a bare `proxy_pass` in nginx sends.
    """
    if not is_loopback(environ.get("REMOTE_ADDR") or "") or is_forwarded(environ):
        return False
    pages = (environ[name] for name in ("HTTP_ORIGIN", "HTTP_REFERER") if name in environ)
    urls = [f"//{environ.get('HTTP_HOST') or environ.get('SERVER_NAME', '')}", *pages]
    is_http_1_0 = environ.get("SERVER_PROTOCOL") in ("HTTP/1.0", "HTTP/1")  # granian's name for it.
    return not is_http_1_0 and all(map(_names_this_machine, urls))


def _names_this_machine(url: str) -> bool:
    try:
        host = urlsplit(url).hostname or ""
    except ValueError:
        return False
    return host == "localhost" or host.endswith(".localhost") or is_loopback(host)


def is_forwarded(environ: Environ) -> bool:
    return not environ.keys().isdisjoint(_FORWARDING_HEADERS)


def hides_its_visitors(environ: Environ) -> bool:
    """Return True if a back end or a proxy may have sent the request, without saying for whom."""
    return "HTTP_X_FORWARDED_FOR" not in environ and proxies.has_internal_peer(environ)


def visitor_of(request: Any, trusted_proxies: int | None = None) -> str | None:
    """Return the visitor whom the routes would count this request for, to pass to `commit`.

        history.commit_later(text, visitor=visitor_of(request))

    `request` is that of Django, FastAPI, Starlette or Flask. The visitor is the client's address,
    also behind a proxy. A Flask app with our routes gives its own settings and its signed-in user.
    Elsewhere, pass `trusted_proxies` if you have set it. The result is None for a request from this
    machine, so that a developer's own searches are suggested at once.
    """
    if trusted_proxies is None and (sender := committing.present_sender()):
        return None if sender.is_owner else sender.visitor
    environ = environ_of(request.scope) if hasattr(request, "scope") else request.environ
    if is_from_this_machine(environ):
        return None
    return proxies.client_address(environ, trusted_proxies)
