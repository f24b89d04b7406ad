import django
import pytest
from django.test import Client
from django_shop import search

django.setup()


@pytest.fixture
def history(autocomplete_history, monkeypatch):
    monkeypatch.setattr(search, "history", lambda: autocomplete_history)
    return autocomplete_history


def test_a_search_is_learned(history):
    Client(SERVER_NAME="127.0.0.1").get("/", {"q": "oak desk"})
    history.flush()
    assert history.suggest("o")[0].text == "oak desk"
