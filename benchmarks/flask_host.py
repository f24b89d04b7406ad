"""A minimal Flask app with the extension, for a WSGI server to run during a benchmark."""

import os

from flask import Flask

from autocomplete import FlaskAutocomplete

app = Flask(__name__)
app.secret_key = "Most apps have one, and Flask then opens a session for each request."
FlaskAutocomplete(app, os.environ["AUTOCOMPLETE_DATABASE_URL"], url_prefix="").warm_up(app)


@app.get("/empty")
def empty() -> str:
    """Do nothing, to show what Flask and the server cost by themselves."""
    return "[]"
