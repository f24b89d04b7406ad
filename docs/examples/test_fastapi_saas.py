import pytest
from fastapi.testclient import TestClient
from fastapi_saas import app


@pytest.fixture
def autocomplete_settings():
    return {"new_collections_from": "template"}


def test_a_tenants_first_search_makes_its_collection(autocomplete_history):
    app.state.history = history = autocomplete_history
    history.create_collection("template", private=True)
    TestClient(app).get("/?q=budget", headers={"X-Tenant": "acme", "X-User": "ann"})
    history.flush()
    assert history.suggest("b", collection="tenant-acme")[0].text == "budget"
