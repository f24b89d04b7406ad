"""Prints the public surface of whichever release it imports, one fact a line."""

import dataclasses
import inspect
import re

import click

import autocomplete
from autocomplete import results, seeding
from autocomplete.cli import cli
from autocomplete.settings import Settings

TOKEN = {"Authorization": "Bearer token"}


def signature(name, function):
    yield name
    required = []
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD):
            yield f"{name} takes {each.name} in place {place}"
        if each.kind is not each.POSITIONAL_ONLY:
            yield f"{name} takes {each.name}"
        if each.default is not each.empty and not callable(each.default):
            yield f"{name} defaults {each.name} to {each.default!r}"
        elif each.default is each.empty and each.kind not in (
            each.VAR_KEYWORD,
            each.VAR_POSITIONAL,
        ):
            required.append(each.name)
    yield f"{name} requires {required}"


def python():
    for module in (autocomplete, seeding):
        for name in module.__all__:
            value = getattr(module, name)
            if inspect.isfunction(value):
                yield from signature(name, value)
                continue
            for base in value.__mro__:
                is_ours = base.__module__.startswith("autocomplete")
                if base.__name__ in module.__all__ or not is_ours:
                    yield f"{name} is a {base.__name__}"
            for member, found in inspect.getmembers(value):
                if inspect.isfunction(found) and (
                    member[0] != "_" or member in ("__init__", "__enter__")
                ):
                    yield from signature(f"{name}.{member}", found)
                elif member[0] != "_":
                    yield f"{name}.{member}"
    for name, value in vars(results).items():
        if dataclasses.is_dataclass(value):
            yield from (f"{name} has {field.name}" for field in dataclasses.fields(value))
    for name, field in Settings.model_fields.items():
        yield f"setting {name} defaults to {field.default!r}"


def commands(command, path="autocomplete"):
    context = click.Context(command)
    for each in command.params:
        for flag in each.opts:
            yield f"{path} {flag} required={each.required} nargs={each.nargs}"
            if isinstance(each.default, str | int):
                yield f"{path} {flag} defaults to {each.default}"
            yield from (f"{path} {flag} {choice}" for choice in getattr(each.type, "choices", ()))
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from commands(command.get_command(context, name), f"{path} {name}")


def shape(path, value):
    yield path
    if isinstance(value, dict):
        for key, inner in value.items():
            if key not in ("description", "summary", "title", "version"):
                yield from shape(f"{path}.{key}", inner)
    elif isinstance(value, list):
        for inner in value:
            yield from shape(
                f"{path}[{inner.get('name', '') if isinstance(inner, dict) else ''}]", inner
            )
    else:
        yield f"{path} is a {type(value).__name__}"


def fill_what_1_1_added(history):
    """Put something into each list that release 1.1 added, so that its items' fields show."""
    history.configure(user_history=3, insight=True)
    history.replace_source("feed", [{"text": "oak desk", "tags": "office", "data": {"url": "/"}}])
    history.commit("oak desk", user="ann", tags="office", results=2, typed="x")
    history.commit("oak bed", user="ann", results=0)
    history.allow("rude awakening")
    history.set_synonyms([["desk", "table"]])


def http():
    tokens = {"admin_token": "token", "commit_token": "token"}
    app = autocomplete.create_app(
        database_url="sqlite://", search_url="https://a.example/{searchTerms}", **tokens
    )
    client = app.test_client()
    with app.extensions["autocomplete"] as history:
        for name, value in history.collections()[0].settings.items():
            yield f"collection setting {name} defaults to {value!r}"
        history.configure(max_per_visitor=9)
        history.commit("oak desk")
        if hasattr(history, "replace_source"):
            fill_what_1_1_added(history)
        history.block("rude")
        bodies = [{}, {"text": "elm"}, {"text": "elm", "count": 1}, {"visitor": "ann"}]
        bodies += [{"sentences": [{"text": "elm"}]}, {"collection": "c"}, {"settings": {}}]
        queries = ["", "text=oak+desk", "q=oak", *(f"q=oak&format={f}" for f in FORMATS)]
        queries += ["q=oak&tags=office", "q=oak&prefer=office", "user=ann", "visitor=ann"]
        # Reads go first, so that what they show does not depend on the order of the routes.
        rules = sorted(app.url_map.iter_rules(), key=lambda r: ("GET" not in r.methods, r.rule))
        for rule in rules:
            yield from (f"{method} {rule.rule}, named {rule.endpoint}" for method in rule.methods)
            for given in queries if "GET" in rule.methods else bodies:
                if "GET" in rule.methods:
                    answer = client.get(f"{rule.rule}?{given}", headers=TOKEN)
                else:
                    answer = client.post(rule.rule, json=given, headers=TOKEN)
                if answer.status_code == 200 and rule.rule != "/openapi.json":
                    yield from shape(f"{rule.rule} {given} {answer.mimetype}", answer.json)
        for path, methods in client.get("/openapi.json").json["paths"].items():
            yield from (f"/openapi.json describes {method} {path}" for method in methods)
        yield from shape("error", client.get("/suggest").json)
        yield from re.findall("# TYPE .*", client.get("/metrics", headers=TOKEN).text)
        yield from re.findall(r"--autocomplete-[a-z]+", client.get("/autocomplete.css").text)


FORMATS = ["list", "select2", "options", "opensearch"]

if __name__ == "__main__":
    print("\n".join([*python(), *commands(cli), *http()]))
