"""The reference of the settings, from their declarations."""

from collections.abc import Collection, Iterator

from pydantic import BaseModel

from autocomplete.core.declarations import Effect, declarations_of, default_as_text
from autocomplete.core.settings import CollectionSettings
from autocomplete.settings import HistorySettings, Settings, WebSettings
from docs.tools.markdown import code, table

_EFFECTS_IN_WORDS = {
    Effect.REBUILD | Effect.MATCHERS: "A change needs a rebuild.",
    Effect.THRESHOLD | Effect.BLOCKING: "A change can hide or reveal stored sentences.",
}

_COLLECTION_SETTINGS = """\
These settings are stored in the database, and each collection has its own. A change applies in
every process without a restart. If it needs a rebuild, it takes full effect once each process has
built the collection's index again, which happens by itself.

A collection's `matching` (`folded` or `exact`) and its `kind` (`searches` or `items`) are chosen
when it is created, and cannot be changed. To change any other setting, use `configure` in Python or
in a migration, the console, or this command, in which `KEY=default` resets a setting:"""

_PROCESS_SETTINGS = """\
A process reads these settings when it starts. The commands, `create_app` and `FlaskAutocomplete`
take them from these places, of which the first one wins:

1. A flag or an argument, such as `--database-url`.
2. With `FlaskAutocomplete`, an `AUTOCOMPLETE_*` key of the app's config.
3. An environment variable, such as `AUTOCOMPLETE_DATABASE_URL`. Write a list with commas.
4. The TOML file that `--config` or `AUTOCOMPLETE_CONFIG` names.
   [development.toml](../../config/development.toml) and
   [production.toml](../../config/production.toml) are examples.

`Autocomplete` and `create_blueprint` take their settings only as arguments.

A misspelt setting or variable is an error. Only the variables that Kubernetes sets for a Service
called `autocomplete` are ignored.

`database_url` and each token and secret may come from a file. For that, add `_FILE` to the
variable's name, as in `AUTOCOMPLETE_ADMIN_TOKEN_FILE=/run/secrets/admin_token`. The variable
`DATABASE_URL` is never read. While it is set, the default SQLite file is not created."""


def page() -> Iterator[str]:
    yield from ("# Settings", "## Collection settings", _COLLECTION_SETTINGS)
    yield code("sh", "autocomplete collections set default min_count=2 matches=default")
    yield _table(CollectionSettings)
    yield from ("## Process settings", _PROCESS_SETTINGS)
    yield _table(Settings, {*HistorySettings.model_fields, *WebSettings.model_fields})
    yield from ("### History", "`Autocomplete` takes these.", _table(HistorySettings))
    yield from ("### HTTP", "These apply to the routes.", _table(WebSettings))


def _table(model: type[BaseModel], without: Collection[str] = ()) -> str:
    """Return the table of a model's settings, apart from those named in `without`."""
    rows = []
    for name, declared in declarations_of(model).items():
        default = declared.default_in_words or f"`{default_as_text(model, name)}`"
        effects = [words for each, words in _EFFECTS_IN_WORDS.items() if each & declared.effects]
        if name not in without:
            meaning = " ".join([declared.help, *effects])
            rows.append([f"`{name}`", "none" if default == "`none`" else default, meaning])
    return table(["Setting", "Default", "Meaning"], rows)
