"""A shop with logins and products. Each user's searches follow them.

It follows the guides to Flask, migrations, going live, typos, catalogues and deploying together.
This sets it up on Postgres, to run behind nginx with config/nginx.conf:

export FLASK_APP=flask_shop FLASK_SECRET_KEY=... AUTOCOMPLETE_VISITOR_SECRET=...
export FLASK_SQLALCHEMY_DATABASE_URI=postgresql+psycopg://...
flask db init
cp flask_revision.py migrations/versions/
flask db upgrade
flask db migrate && flask db upgrade
gunicorn --workers 2 --threads 8 --preload flask_wsgi:app
"""

from contextlib import suppress

from flask import Flask, redirect, render_template_string, request
from flask_login import LoginManager, UserMixin, current_user, login_user
from flask_migrate import Migrate
from flask_sqlalchemy import SQLAlchemy
from flask_wtf import CSRFProtect
from werkzeug.security import check_password_hash

from autocomplete import FlaskAutocomplete, InvalidInputError, SQLAlchemySync

db, login, csrf, search = SQLAlchemy(), LoginManager(), CSRFProtect(), FlaskAutocomplete()

PAGE = """<!doctype html><title>Shop</title>
<form><input name="q" aria-label="Search" data-autocomplete data-sections="default:4,products:4"
  data-commit="off"  {% if current_user.is_authenticated %}data-recent="user"{% endif %}></form>
<script src="{{ url_for('autocomplete.autocomplete_js') }}" defer></script>
<form method="post" action="/login"><input type="hidden" name="csrf_token"
  value="{{ csrf_token() }}"><input name="name" aria-label="Name">
  <input name="password" type="password" aria-label="Password"><button>Sign in</button></form>"""


class Customer(UserMixin, db.Model):
    id = db.Column(db.String, primary_key=True)
    password_hash = db.Column(db.String, nullable=False)


class Product(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    name = db.Column(db.String, nullable=False)
    sku = db.Column(db.String)


def as_item(product):
    url = f"/products/{product.id}"
    return {"text": product.name, "keywords": [product.sku], "data": {"url": url}}


products = SQLAlchemySync(lambda: search.history, Product, "products", as_item)


@login.user_loader
def load_customer(name):
    return db.session.get(Customer, name)


@search.user_loader
def searcher():
    return current_user.get_id()  # None for a guest.


def create_app():
    app = Flask(__name__)
    app.config.update(
        SQLALCHEMY_DATABASE_URI="sqlite:///shop.db",
        AUTOCOMPLETE_AUTO_MIGRATE=False,  # Only the shop's migrations change the schema.
        AUTOCOMPLETE_HOME_PAGE=False,
        AUTOCOMPLETE_MAX_WAITING_COMMITS=6,  # This is below gunicorn's number of threads.
    )
    app.config.from_prefixed_env()
    for extension in (db, login, csrf):
        extension.init_app(app)
    Migrate(app, db)
    search.init_app(app, db, url_prefix="/search")
    csrf.exempt(app.blueprints["autocomplete"])  # It checks the origin itself.

    @app.get("/")
    def home():
        if text := request.args.get("q", "").strip():
            with suppress(InvalidInputError):  # A text that is too long is not worth learning.
                search.history.commit_later(text, user=searcher())
        return render_template_string(PAGE)

    @app.post("/login")
    def sign_in():
        customer = load_customer(request.form["name"])
        if customer and check_password_hash(customer.password_hash, request.form["password"]):
            login_user(customer)
        return redirect("/")

    @app.cli.command()
    def resync():
        """Bring the catalogue up to date, as is needed after a bulk update."""
        print(products.resync(db.session))

    return app
