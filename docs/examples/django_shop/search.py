"""The search box's routes and history, which each process opens at their first use."""

from functools import cache

from django.conf import settings
from django.db import connection

from autocomplete import create_app
from django_shop.database import url_of


@cache
def routes():
    return create_app(
        database_url=url_of(connection).render_as_string(hide_password=False),
        auto_migrate=False,
        token_secret=settings.SEARCH_TOKEN_SECRET,
        max_waiting_commits=6,  # Fewer than the server's threads.
    )


def history():
    return routes().extensions["autocomplete"]
