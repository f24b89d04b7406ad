"""The module that the shop's WSGI server imports."""

from flask_shop import create_app, search

app = create_app()
search.warm_up(app)
