"""A host's Flask app with the search box mounted under /search."""

import os

from flask import Flask, request
from markupsafe import escape
from sqlalchemy import create_engine

from autocomplete import Autocomplete, create_blueprint

engine = create_engine(os.environ.get("DATABASE_URL", "sqlite:///shop.db"))
history = Autocomplete(engine, auto_migrate=False)  # The shop's own migrations make the tables.

app = Flask(__name__)
app.register_blueprint(create_blueprint(history), url_prefix="/search")


@app.get("/")
def home() -> str:
    return f"""<!doctype html><title>Shop</title>
    <form><input name="q" aria-label="Search" data-autocomplete></form>
    <script src="/search/autocomplete.js" defer></script>
    <p>{escape(request.args.get("q", ""))}</p>"""
