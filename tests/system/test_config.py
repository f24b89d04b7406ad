"""The files in config/ and the Dockerfile, each with its own program where there is one."""

import gzip
import http.client
import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.conftest import ROOT, missing
from tests.support.nginx import proxy
from tests.support.processes import environment, eventually

CONFIG = ROOT / "config"


def run(program, *arguments):
    found = shutil.which(program) or missing(program)
    done = subprocess.run([found, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_systemd_accepts_the_unit_and_its_commands_work(serve, tmp_path):
    unit = (CONFIG / "autocomplete.service").read_text().replace("/opt/autocomplete", sys.prefix)
    Path("autocomplete.service").write_text(unit)
    said = run("systemd-analyze", "verify", "--man=no", "./autocomplete.service")
    assert "autocomplete.service" not in said

    # What systemd would do: provide the credentials, and make the folders.
    (credentials := tmp_path / "credentials").mkdir()
    for name in re.findall(r"^LoadCredential=(\w+)", unit, re.M):
        value = "sqlite:///unit.db" if name == "database_url" else "secret"
        (credentials / name).write_text(f"{value}\n")
    for name in re.findall(r"^RuntimeDirectory=(\w+)", unit, re.M):
        Path("run", name).mkdir(parents=True)
    places = {
        "%C": tmp_path,
        "%d": credentials,
        "%t": tmp_path / "run",
        "/etc/autocomplete": CONFIG,
    }
    for specifier, place in places.items():
        unit = unit.replace(specifier, str(place))
    variables = ["env", *re.findall("^Environment=(.*)", unit, re.M)]

    def commands(key):
        return [line.split() for line in re.findall(f"^{key}=(.*)", unit, re.M)]

    assert "Applied" in "".join(run(*variables, *each) for each in commands("ExecStartPre"))
    server = serve(*variables, *commands("ExecStart")[0], "--port", "{port}", "--workers", "1")
    assert server.request("GET", "/admin/stats", token="secret")[0] == 200

    shutil.rmtree(credentials)  # In the unit's sandbox, ExecReload may not see them.
    unit = unit.replace("$MAINPID", str(server.process.pid))
    for command in commands("ExecReload"):
        run(*variables, *command)
    eventually(lambda: "Reloaded." in server.log.read_text())
    assert server.request("GET", "/admin/stats", token="secret")[0] == 200


def test_nginx_forwards_the_real_client_and_logs_no_search(serve, tmp_path, capfd):
    settings = {"commit_rate_limit": "1/hour", "admin_token": "token"}
    server = serve(search_url="https://shop.example/?q={searchTerms}", **settings)
    site = (CONFIG / "nginx.conf").read_text().replace("127.0.0.1:8000", f"127.0.0.1:{server.port}")
    with proxy(tmp_path, site.replace("/var/log/nginx", str(tmp_path))) as url:

        def ask(path, body=None, source="127.0.0.1", **headers):
            address = url.removeprefix("http://")
            with closing(http.client.HTTPConnection(address, source_address=(source, 0))) as client:
                headers = {name.replace("_", "-"): value for name, value in headers.items()}
                headers["Content-Type"] = "application/json"
                client.request("POST" if body else "GET", path, body and json.dumps(body), headers)
                answer = client.getresponse()
                return answer.status, answer.read()

        search = {"text": "private words"}
        assert ask("/commit", search)[0] == 200
        assert ask("/commit", search, X_Forwarded_For="192.0.2.1")[0] == 429
        assert ask("/commit", search, source="127.0.0.2")[0] == 200
        assert ask("/commit", search, source="127.0.0.3")[0] == 200
        assert b'"count":3' in ask("/suggest?q=private")[1]
        forged = {"X_Forwarded_Host": "evil.example", "X_Forwarded_Prefix": "/evil"}
        assert f'"{url}/suggest?'.encode() in ask("/opensearch.xml", **forged)[1]
        assert b"combobox" in gzip.decompress(ask("/autocomplete.js", Accept_Encoding="gzip")[1])
        upload = {"name": "a.txt", "content": "!" * 15_000_000}
        assert b"base64" in ask("/admin/import", upload, Authorization="Bearer token")[1]
        server.kill()
        assert ask("/suggest?q=private")[0] == 502
    log = Path("autocomplete.log").read_text() + capfd.readouterr().err
    assert '"/suggest" 502' in log and "private" not in log


@pytest.mark.parametrize("header", ["", "proxy_set_header X-Forwarded-For $remote_addr;"])
def test_behind_the_barest_proxy_one_visitor_publishes_nothing(serve, tmp_path, header):
    server = serve()
    site = f"server {{ listen 80; location / {{ {header} proxy_pass {server.url}; }} }}"
    with proxy(tmp_path, site) as url:
        for text, host in [("spam", 2)] * 3 + [("lamp", host) for host in (2, 3, 4)]:
            source = f"127.0.0.{host}", 0
            with closing(http.client.HTTPConnection(url[7:], source_address=source)) as client:
                form = {"Content-Type": "application/x-www-form-urlencoded"}
                client.request("POST", "/commit", f"text={text}", form)
                assert client.getresponse().status == 200
    assert server.suggest("") == ([("lamp", 3)] if header else [])
    assert ("set the header X-Forwarded-For" in server.log.read_text()) == (not header)


def test_the_fast_path_tells_this_machine_from_a_proxy(serve, cli):
    cli("collections", "create", "staff")
    server = serve()
    forwarding = [{name: "a"} for name in ("Forwarded", "X-Forwarded-For", "X-Real-IP", "Via")]
    pages = [{name: "http://shop.example"} for name in ("Origin", "Referer")]
    for headers in [{}, {"Host": "shop.example"}, *forwarding, *pages]:
        with closing(http.client.HTTPConnection("127.0.0.1", server.port)) as client:
            client.request("GET", "/suggest?q=&collection=staff", headers=headers)
            assert client.getresponse().status == (404 if headers else 200)


def test_prometheus_fires_each_alert_on_metrics_that_exist(serve):
    server = serve(admin_token="token")
    server.suggest("")
    metrics = server.request("GET", "/metrics", token="token")[1]
    rules = (CONFIG / "alerts.yml").read_text()
    assert [name for name in re.findall(r"autocomplete_\w+", rules) if name not in metrics] == []

    bucket = 'autocomplete_request_seconds_bucket{route="/suggest",le="%s"}'
    series = {  # Twenty good minutes, then twenty bad ones.
        'up{job="autocomplete"}': "1x20 0x20",
        "autocomplete_commit_failures_total": "3x20 4+1x20",
        "autocomplete_cache_lag_seconds": "0.1x20 90x20",
        bucket % "0.1": "0+9x20 180x20",
        bucket % "0.5": "0+9x41",
        bucket % "+Inf": "0+9x41",
    }
    firing = 'count(ALERTS{alertstate="firing"}) or vector(0)'
    test = {
        "input_series": [{"series": name, "values": values} for name, values in series.items()],
        "interval": "1m",
        "promql_expr_test": [
            {"expr": firing, "eval_time": time, "exp_samples": [{"labels": "{}", "value": number}]}
            for time, number in (("19m", 0), ("39m", rules.count("- alert:")))
        ],
    }
    Path("test.json").write_text(
        json.dumps({"rule_files": [f"{CONFIG}/alerts.yml"], "tests": [test]})
    )
    assert "SUCCESS" in run("promtool", "test", "rules", "test.json")


def test_the_dockerfiles_steps_outside_an_engine(serve, tmp_path):
    """In a virtual environment, as this user, with its folders under a temporary one."""
    steps = re.sub("/(src|data)", rf"{tmp_path}/\1", (ROOT / "Dockerfile").read_text())
    steps = steps.replace("10001", str(os.getuid())).replace("0.0.0.0", "127.0.0.1")
    subprocess.run([sys.executable, "-m", "venv", "venv"], check=True)
    path = f"PATH={tmp_path}/venv/bin:{os.environ['PATH']}"

    def step(name):
        return re.findall(rf"^{name} (.*)", steps, re.M)

    Path("src").mkdir()
    for *sources, target in map(str.split, step("COPY")):
        assert {f"!{each}" for each in sources} <= set((ROOT / ".dockerignore").read_text().split())
        run("cp", "-r", *(ROOT / each for each in sources), target)
    for command in step("RUN"):
        run("env", path, "sh", "-c", command)
    variables = ["env", "-C", *step("WORKDIR"), path, *step("ENV")[0].split()]
    server = serve(*variables, "AUTOCOMPLETE_PORT={port}", *json.loads(step("CMD")[0]))
    server.commit("oak desk")
    assert server.suggest("o") == [("oak desk", 1)]
    assert Path("data/autocomplete.db").exists()
    check = [*variables, f"AUTOCOMPLETE_PORT={server.port}", "sh", "-c"]
    check.append(step("HEALTHCHECK")[0].partition(" CMD ")[2])
    run(*check)
    server.kill()
    assert subprocess.run(check, env=environment(), capture_output=True).returncode == 1
