"""`FlaskAutocomplete`: the history, the routes and the commands, as a Flask extension."""

import threading
from collections.abc import Iterable
from importlib.util import find_spec
from typing import Any, TypeVar
from weakref import WeakSet

from flask import Flask, current_app, has_app_context
from sqlalchemy import Engine

from autocomplete.cli import for_a_host
from autocomplete.cli.common import Host
from autocomplete.errors import AutocompleteError, InvalidInputError
from autocomplete.history import Autocomplete
from autocomplete.setting_sources import load_settings
from autocomplete.settings import HistorySettings, Settings
from autocomplete.web import senders
from autocomplete.web.app import blueprint_for
from autocomplete.web.callers import Loader, Loaders
from autocomplete.web.site import Site

L = TypeVar("L", bound=Loader)

_NAME = "autocomplete"


class _DefaultPrefix(str):
    """The default of `url_prefix`, as a type that tells it from the same value passed by name."""


_SEARCH = _DefaultPrefix("/search")


class AppState:
    """The history and the routes of one app, which are opened at their first use.

    It does not refer to the app, so that dropping the app closes the history.
    """

    def __init__(self, database: Any, settings: Settings, loaders: Loaders) -> None:
        self._database, self.settings, self._loaders = database, settings, loaders
        self._lock = threading.Lock()
        self._site: Site | None = None

    def host(self) -> Host:
        """Return the app's database and settings. It must be called within an app context."""
        database = self._database
        if database is None and (database := current_app.extensions.get("sqlalchemy")) is None:
            raise AutocompleteError(
                "FlaskAutocomplete has no database. Pass one to init_app(), set "
                "AUTOCOMPLETE_DATABASE_URL, or set up Flask-SQLAlchemy."
            )
        engine: str | Engine = getattr(database, "engine", database)
        return Host(engine, self.settings)

    def site(self) -> Site:
        """Return the site, opening the history if this is its first use."""
        if (site := self._site) is None:
            with self._lock:
                site = self._site = self._site or self._open()
        return site

    def _open(self) -> Site:
        settings = self.settings.part(HistorySettings)
        return self.site_for(Autocomplete(self.host().database, **settings))

    def site_for(self, history: Autocomplete) -> Site:
        """Return the app's routes and settings around this history."""
        return Site(history, self.settings, self._loaders)

    def close(self) -> None:
        with self._lock:
            site, self._site = self._site, None
        if site:
            site.history.close()


class FlaskAutocomplete:
    """The Flask extension, which adds the routes and the commands to an app.

        search = FlaskAutocomplete(app, "sqlite:///history.db")  # Serves /search/suggest.
        search.history.commit("oak desk")

    It touches the database only at first use, so an app can be made before its tables exist. During
    a request to the app, a commit that names nobody, or only `request.remote_addr`, counts for the
    visitor that the routes would give it.
    """

    def __init__(self, app: Flask | None = None, database: Any = None, **settings: Any) -> None:
        """Take the arguments of `init_app`.

        With an `app`, they set up that app now. Without one, they are the defaults of every later
        call of `init_app`.
        """
        self._loaders = Loaders()
        self._apps: WeakSet[Flask] = WeakSet()
        self._database: Any = database if app is None else None
        self._settings = settings if app is None else {}
        if app is not None:
            self.init_app(app, database, **settings)

    def init_app(
        self, app: Flask, database: Any = None, url_prefix: str | None = _SEARCH, **settings: Any
    ) -> None:
        """Mount the routes, and add the command `flask autocomplete`.

        `database` is a URL, an Engine or Flask-SQLAlchemy's `db`. Without one it is the setting
        `database_url`, or else that `db`. These arguments beat the constructor's, which beat the
        app's `AUTOCOMPLETE_*` config. What none of them gives comes from the environment and the
        config file, as for `create_app`.
        """
        if _NAME in app.extensions:
            raise InvalidInputError("This app has a FlaskAutocomplete already. Use that one.")
        defaults = dict(self._settings)
        default_prefix = defaults.pop("url_prefix", _SEARCH)
        if url_prefix is _SEARCH:
            url_prefix = default_prefix
        checked = load_settings(**app.config.get_namespace("AUTOCOMPLETE_") | defaults | settings)
        named = checked.database_url if "database_url" in checked.model_fields_set else None
        choices = database, settings.get("database_url"), self._database, named
        database = next((each for each in choices if each is not None), None)
        app.extensions[_NAME] = state = AppState(database, checked, self._loaders)
        # The methods are looked up at each call, since the pytest fixture replaces them.
        routes = blueprint_for(lambda: state.site(), checked, _NAME)
        app.register_blueprint(routes, url_prefix=url_prefix)
        senders.identify_in(app, checked, self._loaders)
        app.cli.add_command(for_a_host(lambda: state.host()))
        if find_spec("flask_migrate"):
            from autocomplete.hosts import autogenerate

            autogenerate.protect_our_tables()
        self._apps.add(app)

    @property
    def history(self) -> Autocomplete:
        """The `Autocomplete` of the current app.

        Outside an app context it is that of the only app. Raises AutocompleteError if there are
        several.
        """
        if has_app_context():
            return _state_of(current_app).site().history
        if len(apps := list(self._apps)) != 1:
            raise AutocompleteError(
                "It is unclear which app's history you mean. Use it within app.app_context()."
            )
        with apps[0].app_context():
            return self.history

    def warm_up(self, app: Flask, collections: Iterable[str] = ()) -> None:
        """Open the app's history and load its collections now, and not during the first request.

        Call it in the module that the WSGI server imports. Among over a hundred collections, only
        the named ones are loaded. It does not fail if the database or its tables are missing.
        """
        with app.app_context():
            self.history.warm_up(collections)

    def user_loader(self, loader: L) -> L:
        """Register a function that returns the id of the request's signed-in user, or None.

        Use it as a decorator. Commits are then counted for that user, and not for their address.
        """
        self._loaders.user = loader
        return loader

    def collection_loader(self, loader: L) -> L:
        """Register a function that returns the name of the request's collection.

        Use it as a decorator. That collection is used whatever the request asks for. If the
        function returns None, only a request with a token is answered. The loader authorises the
        request, even for a private or a new collection, so check the user's membership in it. It
        does not apply to the admin routes.
        """
        self._loaders.collection = loader
        return loader

    def close(self, app: Flask | None = None) -> None:
        """Close the history of that app, or those of all apps. The next use opens it again."""
        for each in list(self._apps) if app is None else [app]:
            _state_of(each).close()


def _state_of(app: Flask) -> AppState:
    state = app.extensions.get(_NAME)
    if not isinstance(state, AppState):
        raise AutocompleteError("This app has no FlaskAutocomplete. Call init_app() with it.")
    return state
