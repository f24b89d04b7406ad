"""`DjangoSync`. Django's settings last for good, so each case has a process of its own."""

import json
import subprocess
import sys
import textwrap

import pytest

SET_UP = """
import json, sys
import django
from django.conf import settings

settings.configure(DATABASES={"default": json.loads(sys.argv[2])})
django.setup()
from django.db import connection, models, transaction
from autocomplete import Autocomplete, DjangoSync

def model(title, base, meta={}, **fields):
    meta = type("Meta", (), {"app_label": "shop", **meta})
    return type(title, (base,), {"__module__": "shop", "Meta": meta, **fields})

Product = model("Product", models.Model, name=models.CharField(max_length=50))
Book = model("Book", Product, isbn=models.CharField(max_length=20, primary_key=True))
history = Autocomplete(sys.argv[1])
history.create_collection("products", kind="items")
DjangoSync(history, Product, "products", lambda product: {"text": product.name})
Novel, Sale = model("Novel", Book), model("Sale", Product, {"proxy": True})
with connection.schema_editor() as editor:
    for each in (Product, Book, Novel):
        editor.create_model(each)

def catalogue():
    return {int(each.id): each.text for each in history.suggest("", 10, "products")}
"""
CASES = {
    "children and proxies": """
        book = Book.objects.create(name="A", isbn="x")
        novel = Novel.objects.create(name="B", isbn="y")
        sale = Sale.objects.create(name="C")
        assert catalogue() == {1: "A", 2: "B", 3: "C"}
        novel.name = "D"
        novel.save()
        book.delete()
        sale.delete()
        assert catalogue() == {2: "D"}
    """,
    "autocommit is off": """
        transaction.set_autocommit(False)
        Product.objects.create(id=1, name="Never")
        transaction.rollback()
        desk = Product.objects.create(id=2, name="Desk")
        with transaction.atomic():
            Product.objects.create(id=3, name="Lamp")
        assert catalogue() == {}
        transaction.commit()
        assert catalogue() == {2: "Desk", 3: "Lamp"}
        desk.delete()
        transaction.commit()
        assert catalogue() == {3: "Lamp"}
        transaction.set_autocommit(True)
        Product.objects.create(id=4, name="Rug")
        assert catalogue() == {3: "Lamp", 4: "Rug"}
    """,
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.slow
def test_the_catalogue_follows_when(case, url, engine):
    at = engine.url
    kind = at.get_backend_name().replace("sqlite", "sqlite3")
    database = {"ENGINE": f"django.db.backends.{kind}", "NAME": at.database}
    database |= {"USER": at.username, "HOST": at.host, "PORT": at.port, "OPTIONS": dict(at.query)}
    program = SET_UP + textwrap.dedent(CASES[case])
    command = [sys.executable, "-c", program, url, json.dumps(database)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
