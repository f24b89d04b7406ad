from flask_shop import create_app


def test_a_search_is_learned(autocomplete_history):
    client = create_app().test_client()
    client.get("/?q=oak desk")
    autocomplete_history.flush()
    assert client.get("/search/suggest?q=o&format=list").json == ["oak desk"]
