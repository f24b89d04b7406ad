"""Letting a host's own route win over one of ours at the same address.

Flask answers with the rule that was added first, and a host usually adds its own later. So ours
give way when a context is pushed, which is the last step before a request is routed.
"""

from flask import Flask, appcontext_pushed, request_started
from werkzeug.routing import Rule

from autocomplete.log import log

_KEY = "autocomplete.endpoints"


def yield_to_host(app: Flask, prefix: str) -> None:
    """Have the endpoints with this prefix give way to the app's others, whenever they are added."""
    app.extensions[_KEY] = (*app.extensions.get(_KEY, ()), prefix)
    appcontext_pushed.connect(_give_way, app)
    request_started.connect(_stop_looking, app)


def _stop_looking(app: Flask, **_: object) -> None:
    """Flask takes no more routes once it has a request."""
    appcontext_pushed.disconnect(_give_way, app)
    request_started.disconnect(_stop_looking, app)


def _give_way(app: Flask, **_: object) -> None:
    rules, prefixes = list(app.url_map.iter_rules()), app.extensions[_KEY]
    of_the_host = [rule for rule in rules if not rule.endpoint.startswith(prefixes)]
    for ours in (rule for rule in rules if rule.endpoint.startswith(prefixes)):
        if any(_overlap(ours, theirs) for theirs in of_the_host):
            ours.methods = set()
            if not ours.endpoint.endswith(".home"):  # A search box needs no home page.
                log.warning(
                    "Your app's own route %s answers in place of ours. If you need ours too, mount "
                    "the routes under another url_prefix.",
                    ours.rule,
                )


def _overlap(ours: Rule, theirs: Rule) -> bool:
    """Return True if a request for our route could be meant for the host's."""
    methods = (ours.methods or set()) - {"OPTIONS"}
    if not methods or (theirs.methods is not None and methods.isdisjoint(theirs.methods)):
        return False
    if theirs.strict_slashes:
        is_same_path = ours.rule == theirs.rule
    else:
        is_same_path = ours.rule.rstrip("/") == theirs.rule.rstrip("/")
    return is_same_path and (ours.subdomain, ours.host) == (theirs.subdomain, theirs.host)
