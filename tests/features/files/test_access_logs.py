"""Reading each server's access log, and never storing the raw lines of any log."""

import json
from pathlib import Path

import pytest

from autocomplete import InvalidInputError
from tests.conftest import stored, texts

BROWSER = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/130.0"
CRAWLER = "Mozilla/5.0 (compatible; Googlebot/2.1)"
MOMENT = "2026-03-03T10:00:00+00:00"
IIS_FIELDS = "date time s-ip cs-method cs-uri-stem cs-uri-query c-ip cs(User-Agent) sc-status"
CLOUDFRONT_FIELDS = (
    "date time x-edge-location sc-bytes c-ip cs-method cs(Host) cs-uri-stem sc-status cs(Referer) "
    "cs(User-Agent) cs-uri-query"
)
PREAMBLES = {
    "iis": f"#Software: Microsoft Internet Information Services 10.0\n#Fields: {IIS_FIELDS}\n",
    "cloudfront": f"#Version: 1.0\n#Fields: {CLOUDFRONT_FIELDS}\n",
    "haproxy": "Mar  3 09:59:59 lb haproxy[71]: Proxy web started.\n" * 30,
}


def entries(query, address, port=4000, status=200, agent=BROWSER):
    """Return one request as each server logs it, by the name of the format."""
    target = f"/search?{query}"
    request = f"GET {target} HTTP/1.1"
    socket = f"[{address}]:{port}" if ":" in address else f"{address}:{port}"
    combined = f'{address} - - [03/Mar/2026:11:00:00 +0100] "{request}" {status} 5 "-" "{agent}"'
    classic = (
        f"2026-03-03T10:00:00.000000Z shop {address}:{port} 192.0.2.200:80 0.001 0.020 0.000 "
        f'{status} 200 0 5 "GET https://shop.example:443{target} HTTP/1.1" "{agent}" - -'
    )
    haproxy = (
        f"{address}:{port} [03/Mar/2026:10:00:00.000] web~ shop/app1 0/0/1/20/21 {status} 5 - - "
        f'---- 1/1/0/0/0 0/0 {{shop.example|{agent}}} "{request}"'
    )
    cloudfront = [
        *("2026-03-03", "10:00:00", "FRA2", "5", address, "GET", "shop.example", "/search"),
        *(str(status), "-", agent.replace(" ", "%20"), query.replace("%", "%25")),
    ]
    # Each client also sends headers that are named after the server's own fields.
    forged = f"198.51.100.{port % 250}"
    headers = {"Client-Ip": [forged], "Uri": ["/search?q=forged"], "Status": ["200"], "Ts": ["1"]}
    objects = {
        "nginx": {
            "msec": "1772532000.000",
            "remote_addr": address,
            "request_uri": target,
            "status": str(status),
            "http_user_agent": agent,
            "http_x_forwarded_for": forged,
        },
        "caddy": {
            "ts": 1772532000.0,
            "request": {
                "remote_ip": "192.0.2.200",
                "client_ip": address,
                "method": "GET",
                "uri": target,
                "headers": {**headers, "User-Agent": [agent]},
            },
            "status": status,
            "resp_headers": {"Status": ["200"]},
        },
        "traefik": {
            "ClientAddr": socket,
            "ClientHost": address,
            "DownstreamStatus": status,
            "RequestMethod": "GET",
            "RequestPath": target,
            "StartUTC": "2026-03-03T10:00:00.000000000Z",
            "request_Uri": "/search?q=forged",
            "request_User-Agent": agent,
        },
        "envoy json": {
            "start_time": "2026-03-03T10:00:00.000Z",
            "method": "GET",
            "path": target,
            "response_code": status,
            "x_forwarded_for": forged,
            "downstream_remote_address": socket,
            "user_agent": agent,
        },
        "cloudflare": {
            "ClientIP": address,
            "ClientRequestMethod": "GET",
            "ClientRequestURI": target,
            "ClientRequestUserAgent": agent,
            "EdgeResponseStatus": status,
            "EdgeStartTimestamp": 1772532000000000000,
            "RequestHeaders": {"client-ip": forged},
            "Cookies": {"status": "200"},
        },
        "google cloud": {
            "httpRequest": {
                "requestMethod": "GET",
                "requestUrl": f"https://shop.example{target}",
                "status": status,
                "userAgent": agent,
                "remoteIp": socket,
            },
            "jsonPayload": {"clientIp": forged},
            "timestamp": "2026-03-03T10:00:00.000000Z",
        },
    }
    return {
        "combined": combined,
        "virtual host": f"shop.example:443 {combined}",
        "syslog": f"Mar  3 10:00:00 web1 nginx: {combined}",
        "forwarded": combined.replace(address, f"{forged}, {address}, 10.0.0.1", 1),
        "iis": f"2026-03-03 10:00:00 192.0.2.200 GET /search {query} {address} "
        f"{agent.replace(' ', '+')} {status}",
        "cloudfront": "\t".join(cloudfront),
        "classic load balancer": classic,
        "application load balancer": f'h2 {classic} arn:aws:x "Root=1" "shop.example" "-" 0',
        "haproxy": f"Mar  3 10:00:00 lb haproxy[71]: {haproxy}",
        "haproxy to stdout": haproxy,
        "envoy": f'[2026-03-03T10:00:00.000Z] "{request}" {status} - 0 5 21 20 '
        f'"{forged},{address}" "{agent}" "id" "shop.example" "192.0.2.200:80"',
    } | {name: json.dumps(entry) for name, entry in objects.items()}


FORMATS = list(entries("", "192.0.2.1"))


def write(content, name="access.log"):
    Path(name).write_text(content, "utf-8")
    return name


def log_of(format, *requests):
    return PREAMBLES.get(format, "") + "".join(f"{each[format]}\n" for each in requests)


@pytest.mark.parametrize("format", FORMATS)
def test_a_log_gives_each_search_with_its_visitor_and_time(memory, format):
    memory.configure(min_visitors=2)
    content = log_of(
        format,
        *(entries("q=caf%C3%A9+100%25", "192.0.2.1", port) for port in (4001, 4002, 4003)),
        entries("page=2&q=oak%20desk", "192.0.2.2"),
        entries("q=oak+desk", "2001:db8:1::7"),
        entries("q=failed", "192.0.2.3", status=503),
        entries("q=crawled", "192.0.2.3", agent=CRAWLER),
        entries("page=2", "192.0.2.3"),
    )
    with pytest.raises(InvalidInputError, match=r"this is an access log.*--query-parameter"):
        memory.import_file(write(content))
    memory.import_file("access.log", query_parameter="q")
    assert stored(memory) == {"café 100%": 3, "oak desk": 2}
    assert texts(memory.suggest("")) == ["oak desk"]
    assert memory.explain("oak desk").sentence.used_at.isoformat() == MOMENT
    assert (memory.forget("192.0.2.1"), memory.forget("2001:db8:1::7")) == (1, 1)


def test_a_w3c_log_may_change_its_fields_as_it_grows(memory):
    first = log_of("iis", entries("q=oak", "192.0.2.1"))
    memory.import_file(write(first), query_parameter="q")
    more = "#Fields: sc-status cs-uri-query cs-uri-stem\n200 q=elm /search\n"
    memory.import_file(write(f"{first}{more}200 q=as"), query_parameter="q")
    memory.import_file(write(f"{first}{more}200 q=ash /search\n"), query_parameter="q")
    assert stored(memory) == {"oak": 1, "elm": 1, "ash": 1}


def test_the_other_lines_of_haproxy_do_not_stop_an_import(memory):
    search = entries("q=oak", "192.0.2.1")["haproxy to stdout"]
    lines = [
        search,
        "192.0.2.9:4000 [03/Mar/2026:10:00:01.000] web/1: SSL handshake failure",
        "192.0.2.9:4000 [03/Mar/2026:10:00:02.000] web web/<NOSRV> -1/-1/-1/-1/0 400 0 - - PR-- "
        '1/1/0/0/0 0/0 "<BADREQ>"',
        search.removesuffix('ak HTTP/1.1"'),
    ]
    memory.import_file(write("\n".join(lines) + "\n"), query_parameter="q")
    assert stored(memory) == {"oak": 1}


def test_a_query_string_without_a_name_does_not_stop_an_import(memory):
    lines = [{"request_uri": f"/?{each}", "query": each, "status": 200} for each in ("q=oak", "x")]
    memory.import_file(write("\n".join(map(json.dumps, lines)) + "\n"), query_parameter="q")
    assert stored(memory) == {"oak": 1}


UNKNOWN_FORMATS = [
    "{address} {word}",
    "{word} <- {address}",
    "2026-03-03 10:00:0{n} {address} searched for {word}",
    "1772532000.12{n} 21 {address} TCP_MISS/200 5 GET http://shop.example/?q={word} - DIRECT",
    "{address}, -, 3/3/2026, 10:00:0{n}, W3SVC1, 200, GET, /search, q={word}",
    "{address}|GET|/search?q={word}|200",
    "{address}\t{word}",
    "time=10:00:0{n} client=2001:db8:{n}::7 q={word} bytes=9{n}",
    "      {n} {address} {word}",
    'host{n}.example [Tue Mar 3 10:00:00] "GET /search?q={word}"',
    '{{"who": "{address}", "what": "{word}"}}',
    '{{"message": "{address} GET /search?q={word}"}}',
    '{{"text":"{address} GET /search?q={word}"}}',
]
WORDS = ["oak", "elm", "ash", "fir", "yew", "box"]
ADVICE = [
    {},
    *({"format": format} for format in ("lines", "frequencies", "uniq", "csv", "tsv", "jsonl")),
    {"text_column": 1},
    {"text_column": 1, "count_column": "none"},
    {"query_parameter": "q"},
]


def made_up_log(template):
    lines = (template.format(n=n, address=f"192.0.2.{n}", word=w) for n, w in enumerate(WORDS, 1))
    return "\n".join(lines) + "\n"


LOGS = {template: made_up_log(template) for template in UNKNOWN_FORMATS} | {
    format: log_of(format, *(entries(f"q={word}", "192.0.2.1", agent="-") for word in WORDS))
    for format in FORMATS
}


@pytest.mark.parametrize("log", LOGS)
def test_no_option_stores_the_lines_of_a_log(memory, log):
    for name in ("a.log", "a.csv"):
        for options in ADVICE:
            try:
                report = memory.import_file(
                    write(LOGS[log], name), skip_bad_rows=True, dry_run=True, **options
                )
            except InvalidInputError:
                continue
            # Whoever names the column of addresses gets that, but nothing is stored beside them.
            for text in texts(report.sample):
                has_client = any(part in text for part in ("192.0.2.", "2001:db8", ".example"))
                assert not (has_client and " " in text.strip()), (name, options, text)


def test_a_log_of_an_unknown_format_is_refused_with_the_reason(memory):
    path = write(made_up_log("{address} asked for {word} 20{n}"))
    with pytest.raises(InvalidInputError, match="lines of a log"):
        memory.import_file(path)
    with pytest.raises(InvalidInputError, match="not an access log that can be read"):
        memory.import_file(path, query_parameter="q")


def test_a_raw_line_among_searches_is_left_out(memory):
    line = entries("q=oak", "192.0.2.1", agent="-")["combined"]
    searches = ["192.168.0.1 login", "GET /users", "john 3:16", "firmware 1.2.3.4", "a", "b", "c"]
    report = memory.import_file(write("\n".join([*searches, line])))
    assert stored(memory) == dict.fromkeys(searches, 1)
    assert report.skipped == {"a raw line of a log": 1}


def test_searches_for_addresses_are_read_from_a_named_column(memory):
    memory.import_file(write("query,count\n192.168.0.1 login,3\n", "a.csv"))
    memory.import_file(write("time,ip,q\n2026-03-03 10:00:00,192.0.2.1,oak\n", "b.csv"))
    assert stored(memory) == {"192.168.0.1 login": 3, "oak": 1}


@pytest.mark.parametrize("format", ["jsonl", "csv", "tsv"])
def test_our_export_keeps_a_sentence_that_looks_like_a_raw_line(cli, format):
    cli("commit", text := "192.0.2.1 GET /search?q=oak")
    exported = cli("export", "--format", format)
    cli("delete", text)
    cli("import", "-", stdin=exported)
    assert json.loads(cli("export"))["text"] == text
