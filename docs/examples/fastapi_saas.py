"""A SaaS in which each tenant has a private collection, made by its first search.

export AUTOCOMPLETE_TOKEN_SECRET=$(openssl rand -hex 32)
autocomplete collections create template private=true user_history=10
uvicorn fastapi_saas:app
"""

import os
from contextlib import asynccontextmanager, suppress
from html import escape
from typing import Annotated, NamedTuple

from a2wsgi import WSGIMiddleware
from fastapi import Depends, FastAPI, Header
from fastapi.responses import HTMLResponse

from autocomplete import InvalidInputError, create_app, make_token


@asynccontextmanager
async def lifespan(app):
    search = create_app(new_collections_from="template", public_commits=False, home_page=False)
    app.state.search = WSGIMiddleware(search)
    with search.extensions["autocomplete"] as app.state.history:
        yield


app = FastAPI(lifespan=lifespan)
app.mount("/search", lambda *request: app.state.search(*request))


class Member(NamedTuple):
    tenant: str
    user: str


def member(x_tenant: Annotated[str, Header()], x_user: Annotated[str, Header()]) -> Member:
    """Put your sign-in here. This trusts the headers of a gateway that has done it."""
    return Member(f"tenant-{x_tenant}", x_user)


@app.get("/", response_class=HTMLResponse)
async def page(who: Annotated[Member, Depends(member)], q: str = ""):
    if q.strip():
        with suppress(InvalidInputError):  # A text that is too long is not worth learning.
            app.state.history.commit_later(q, who.tenant, user=who.user)
    secret = os.environ["AUTOCOMPLETE_TOKEN_SECRET"]
    token = make_token(secret, [who.tenant], user=who.user, scope="suggest")
    return f"""<!doctype html><title>Projects</title>
    <form><input name="q" aria-label="Search" data-autocomplete="{escape(who.tenant)}"
      data-token="{token}" data-commit="off"></form>
    <script src="/search/autocomplete.js" defer></script>"""
