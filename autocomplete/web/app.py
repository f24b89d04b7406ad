"""Building Flask objects from the routes: a blueprint for a host's app, or an app of our own."""

from collections.abc import Callable, Iterable
from http import HTTPStatus
from pathlib import Path
from typing import Any, cast
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Blueprint, Flask, Response, request
from flask.blueprints import BlueprintSetupState
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from autocomplete.errors import AutocompleteError
from autocomplete.history import Autocomplete
from autocomplete.installed import feature_modules
from autocomplete.log import report
from autocomplete.setting_sources import load_settings
from autocomplete.settings import HistorySettings, Settings, WebSettings, validate
from autocomplete.web import collections, openapi, pages, proxies, public, senders
from autocomplete.web.dispatch import respond
from autocomplete.web.fast_path import try_suggest
from autocomplete.web.replies import CODES, HttpError, Reply, error_reply
from autocomplete.web.site import Route, Site
from autocomplete.web.yielding import yield_to_host

_STATUS = {int(status): f"{int(status)} {status.phrase}" for status in HTTPStatus}


def create_blueprint(
    history: Autocomplete, name: str = "autocomplete", **settings: Any
) -> Blueprint:
    """Return the routes as a blueprint, to mount in your own Flask app.

        app.register_blueprint(create_blueprint(history), url_prefix="/search")

    `settings` are those under "HTTP" in docs/reference/settings.md, and a bad one raises
    InvalidInputError. Environment variables and config files are not read. The blueprint adds no
    hook and no error handler to your app, and your own routes win over its. To mount a
    second one, give it another `name`. A commit in one of your app's views counts for the request's
    visitor, as it does with `FlaskAutocomplete`.
    """
    site = Site(history, validate(WebSettings, settings))
    blueprint = blueprint_for(lambda: site, site.settings, name)
    blueprint.record(lambda state: senders.identify_in(state.app, site.settings))
    return blueprint


def create_app(config: str | Path | None = None, **settings: Any) -> Flask:
    """Open a history, and return a Flask app that serves it under any WSGI server.

        gunicorn 'autocomplete:create_app()'

    The arguments take precedence over `AUTOCOMPLETE_*` variables, and those over the TOML file
    `config`. The history is `app.extensions["autocomplete"]`. It raises what `Autocomplete` raises.
    """
    return build_app(open_site(load_settings(config, **settings)))


def open_site(settings: Settings) -> Site:
    """Open the history that the settings name, and return it ready to be served."""
    return Site(Autocomplete(settings.database_url, **settings.part(HistorySettings)), settings)


def build_app(site: Site) -> Flask:
    """Return an app that serves only this site, with JSON errors and the fast path."""
    app = Flask("autocomplete.web", static_folder=None)
    app.extensions["autocomplete"] = site.history
    app.register_blueprint(blueprint_for(lambda: site, site.settings, "autocomplete", alone=True))
    app.register_error_handler(HTTPException, _routing_error)
    app.wsgi_app = _with_fast_path(app, site)  # type: ignore[method-assign, assignment]
    return app


def routes(settings: WebSettings, *, at_root: bool) -> list[Route]:
    """Return the routes that these settings switch on.

    What is switched off has no route at all, so that it cannot shadow one of the host's. `at_root`
    says whether `/` is ours to use for the home page.
    """
    home = pages.HOME if settings.home_page and at_root else []
    of_features = [route for module in feature_modules("routes") for route in module.ROUTES]
    wanted = [
        route
        for route in (*public.ROUTES, *collections.ROUTES, *of_features)
        if settings.has_admins or route.guard not in ("admin", "metrics")
    ]
    console = pages.ADMIN if settings.has_admins else []
    shared = pages.SHARED if home or console else []
    search = pages.OPENSEARCH if settings.search_url else []
    return openapi.with_description([*wanted, *pages.WIDGET, *home, *console, *shared, *search])


def _response(answer: Reply) -> Response:
    return Response(answer.body, _STATUS[answer.status], answer.headers)


def blueprint_for(
    site: Callable[[], Site], settings: WebSettings, name: str, *, alone: bool = False
) -> Blueprint:
    """Return a blueprint of the routes. `site` is called for each request, so it may open late.

    `alone` says that the app has no other routes.
    """
    blueprint = Blueprint(name, __name__)

    @blueprint.record
    def add_routes(state: BlueprintSetupState) -> None:
        for route in routes(settings, at_root=alone or bool((state.url_prefix or "").strip("/"))):
            state.add_url_rule(
                route.path, route.name, _view(site, route), methods=[route.method, "OPTIONS"]
            )
        if not alone:
            yield_to_host(cast(Flask, state.app), f"{state.name_prefix}.{state.name}.".lstrip("."))

    blueprint.url_value_preprocessor(_insist_on_the_declared_length)

    return blueprint


def _insist_on_the_declared_length(*_: object) -> None:
    """Make reading a body fail if it is shorter than its Content-Length, even in a host's hook.

    Werkzeug skips that check under a server that ends the stream itself, as gunicorn does.
    """
    if request.content_length:
        request.environ.pop("wsgi.input_terminated", None)


def _view(site: Callable[[], Site], route: Route) -> Callable[..., Response]:
    """Return Flask's view function for the route."""

    def view(**_: object) -> Response:  # Flask passes the variables of the host's prefix.
        try:
            opened = site()
        except AutocompleteError as error:
            report("The history cannot be opened.", error)
            return _response(error_reply(HttpError(503, "The history is not open. See the log.")))
        return _response(respond(opened, route, request.environ))

    return view


def _routing_error(error: HTTPException) -> Response | HTTPException:
    """Turn one of Flask's own errors, such as an unknown path, into our JSON format."""
    if isinstance(error, MethodNotAllowed):
        allowed = ", ".join(sorted(error.valid_methods or ()))
        refusal = HttpError(405, f"This route takes {allowed}.", ("Allow", allowed))
    elif error.code == 404:
        hint = " /admin and /metrics are off until admin_token or token_secret is set."
        guarded = request.path.startswith(("/admin", "/metrics"))
        refusal = HttpError(
            404, "There is no such route. /openapi.json lists all routes." + hint * guarded
        )
    elif error.code in CODES:
        refusal = HttpError(error.code, str(error.description))
    else:
        return error
    return _response(error_reply(refusal))


def _with_fast_path(app: Flask, site: Site) -> WSGIApplication:
    """Wrap the app's WSGI function to try the fast path, and to apply the proxies' headers."""
    flask, proxy_count = app.wsgi_app, site.settings.trusted_proxies
    before, after = app.before_request_funcs, app.after_request_funcs

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        # The fast path steps aside once somebody adds a request hook, since that may be a guard.
        hooked = any(before.values()) or any(after.values())
        if not hooked and (answer := try_suggest(site, environ)):
            start_response(_STATUS[answer.status], answer.headers)
            return [answer.body]
        return flask(
            proxies.as_sent(environ, proxy_count) if proxy_count else environ, start_response
        )

    return application
