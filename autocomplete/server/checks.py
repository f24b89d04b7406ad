"""What `serve` checks before it starts any worker."""

import ipaddress

from autocomplete.log import log
from autocomplete.service import Autocomplete
from autocomplete.settings import Settings


def check_before_serving(settings: Settings, address: str) -> None:
    """Open the database once, and warn of unsafe settings if `address` is reachable by others.

    A database that cannot be opened raises here, with one clear message, and not in every worker.
    """
    with Autocomplete(
        settings.database_url, auto_migrate=settings.auto_migrate, collections=[]
    ) as history:
        if not ipaddress.ip_address(address).is_loopback:
            for warning in missing_guards(history, settings):
                log.warning("Serving a network, but %s", warning)


def missing_guards(history: Autocomplete, settings: Settings) -> list[str]:
    """Return a warning, with its remedy, for each setting that is unsafe on a public network."""
    collections = history.collections()
    warnings = [
        f'the collection "{each.name}" shows one visitor\'s search to everybody. Run "autocomplete '
        f'collections set {each.name} min_visitors=3 max_per_visitor=3 ignore_personal_data=true".'
        for each in collections
        if each.settings["min_visitors"] == 1
        and each.kind == "searches"
        and each.settings["accepts_commits"] == "anyone"
        and not each.settings["private"]
        and (settings.collections is None or each.name in settings.collections)
    ]
    warnings += [
        f'new collections are public. Run "autocomplete collections set {each.name} private=true".'
        for each in collections
        if each.name == settings.new_collections_from and not each.settings["private"]
    ]
    if settings.public_commits and not settings.commit_rate_limit:
        warnings.append("anyone can commit without limit. Set commit_rate_limit.")
    return warnings
