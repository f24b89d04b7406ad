"""A host with the extension, which its server loads before it forks."""

import os

from flask import Flask, request

from autocomplete import FlaskAutocomplete

application = Flask(__name__)
search = FlaskAutocomplete(application, url_prefix="")
search.warm_up(application, ["default"])


@application.before_request
def read_the_form():
    """As a check against CSRF does."""
    if "checked" in request.args:
        request.form.get("csrf_token")


@application.get("/results")
def results():
    return {"queued": search.history.commit_later(request.args["q"]), "pid": os.getpid()}
