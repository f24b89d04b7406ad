"""A FastAPI host, as in the guide."""

import os
from contextlib import asynccontextmanager

from a2wsgi import WSGIMiddleware
from fastapi import FastAPI

from autocomplete import create_app


@asynccontextmanager
async def lifespan(app):
    search = create_app()
    app.state.routes = WSGIMiddleware(search)
    with search.extensions["autocomplete"] as app.state.history:
        yield


app = FastAPI(lifespan=lifespan)


@app.get("/results")
async def results(q: str):
    return {"queued": app.state.history.commit_later(q), "pid": os.getpid()}


app.mount("", lambda *request: app.state.routes(*request))
