"""A well-formed and a faulty request to every route that takes a collection."""

from urllib.parse import urlencode

from autocomplete.settings import WebSettings
from autocomplete.web.app import routes

SECRET = "a secret for the tests, 0123456789"
TOKENS = {"admin_token": "admin-secret", "commit_token": "commit-secret"}
SETTINGS = {"search_url": "https://shop.example/?q={searchTerms}"}
ROUTES = routes(WebSettings(**TOKENS, **SETTINGS), at_root=True)

_VALUES = {
    "q": "m",
    "text": "merger plan",
    "count": 1,
    "data": {"id": 1},
    "results": {"merger plan": 0},
    "sentences": [{"text": "memo"}],
    "settings": {"min_count": 1},
    "groups": [["memo", "note"]],
    "visitor": "ann",
    "tag": "board",
    "name": "catalogue",
    "rows": [{"text": "memo"}],
    "rules": "[collections.any]\nsettings = {private = true, user_history = 5}",
    "id": "D-1",
    "catalogue": "goods",
    "ids": ["D-2"],
    "items": [{"id": "D-1", "text": "Merger plan"}],
    "content": "bWVtbwo=",
}


def attempts(collection):
    """Yield a method, a path and a body for each request to the collection.

    A route with a new required field needs a value for it in `_VALUES`.
    """
    for route in ROUTES:
        if route.input is None:
            continue
        fields = route.input.model_fields
        needed = [name for name in fields if fields[name].is_required() or name == "q"]
        good = {name: _VALUES[name] for name in needed if name != "collection"}
        bad = {name: "\0" if isinstance(value, str) else value for name, value in good.items()}
        for given in (good, bad):
            named = given | {"collection": collection}
            if route.method == "GET":
                yield "GET", f"{route.path}?{urlencode(named)}", None
            else:
                yield "POST", route.path, named
