"""Many tenants, made on the fly and served by two workers."""

import random
from concurrent.futures import ThreadPoolExecutor

from autocomplete import Autocomplete, make_token
from tests.support.processes import eventually
from tests.support.tenants import SECRET, TOKENS, attempts

TENANTS = [f"t{number:04}" for number in range(2000)]


def test_no_token_reads_writes_or_infers_anothers_data(url, serve):
    with Autocomplete(url) as history:
        history.create_collection("template", private=True, user_history=5)
    settings = {"token_secret": SECRET, "new_collections_from": "template", "commit_timeout": 60}
    server = serve(database_url=url, workers=2, **settings, **TOKENS)
    tokens = {t: make_token(SECRET, t, user="1", scope="suggest commit admin") for t in TENANTS}

    def own(path, tenant):
        return server.request(
            "GET", f"/{path}?q=&format=list&collection={tenant}", None, tokens[tenant]
        )[1]

    def sign_up(tenant):
        body = {"text": f"plan of {tenant}", "collection": tenant}
        assert server.request("POST", "/commit", body, tokens[tenant])[1]["count"] == 1

    def pry(seed):
        tenant, victim = random.Random(seed).sample(TENANTS, 2)
        for sent in (tokens[tenant], ""):
            for private, missing in zip(attempts(victim), attempts("t9999"), strict=True):
                status, body, _ = server.request(*private, sent)
                assert status >= 400
                expected = str(server.request(*missing, sent)[:2])
                assert str((status, body)).replace(victim, "t9999") == expected

    def check(tenant):
        eventually(lambda: own("suggest", tenant) == [f"plan of {tenant}"])
        neighbour = TENANTS[TENANTS.index(tenant) - 1]
        assert (
            server.request("GET", f"/suggest?q=&collection={neighbour}", None, tokens[tenant])[0]
            == 404
        )

    assert own("suggest", TENANTS[0]) == []
    with ThreadPoolExecutor(8) as threads:
        for job, inputs in ((sign_up, TENANTS), (pry, range(4)), (check, TENANTS)):
            list(threads.map(job, inputs))
    assert own("recent", "t0007") == {"recent": ["plan of t0007"]}
    metrics = server.request("GET", "/metrics", None, make_token(SECRET, [], scope="metrics"))[1]
    assert "autocomplete_loaded_collections" in metrics and 'collection="t' not in metrics
    with Autocomplete(url, collections=[]) as history:
        assert len(history.collections()) == len(TENANTS) + 2
        assert history.forget("1", "t0007") == 1
        assert len(history.visitor_data("1", "*")) == len(TENANTS) - 1
    assert "Traceback" not in server.log.read_text()
