"""A server process on the loopback interface, and its demo page in Chromium."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx
import pytest
from helpers import NOW, assert_same, build_example
from prometheus_client.parser import text_string_to_metric_families

API_KEY = "a-key/for+tests"


@contextmanager
def run_server(model_directory, log_path, *options, key=""):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "modeling_msim", "serve", str(model_directory), "--port", str(port), *options]
    with log_path.open("wb") as output, httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60) as client:
        client.process = subprocess.Popen(command, stdout=output, stderr=output, env=os.environ | {"MSIM_API_KEY": key})
        client.log_path = log_path
        client.headers.update({"Authorization": f"Bearer {key}"} if key else {})
        try:
            for _ in range(600):
                with suppress(httpx.ConnectError):
                    client.get("/health")
                    break
                time.sleep(0.1)
            yield client
        finally:
            client.process.terminate()
            client.process.wait(60)


def wait_for_log(client, text, count):
    deadline = time.monotonic() + 120
    while client.log_path.read_text().count(text) < count:
        assert time.monotonic() < deadline and client.process.poll() is None, client.log_path.read_text()
        time.sleep(0.05)


def read_metric(client, name, **labels):
    samples = (
        sample for family in text_string_to_metric_families(client.get("/metrics").text) for sample in family.samples
    )
    return sum(sample.value for sample in samples if sample.name == name and labels.items() <= sample.labels.items())


@pytest.fixture(scope="module")
def authenticated_server(checkpoint, tmp_path_factory):
    """A server with two workers and an API key, whose model path is a symlink."""
    directory = tmp_path_factory.mktemp("guarded")
    (directory / "current").symlink_to(checkpoint)
    with run_server(directory / "current", directory / "log", "--workers", "2", key=API_KEY) as client:
        wait_for_log(client, "startup complete", 2)
        yield client


@pytest.fixture(scope="module")
def server(checkpoint, tmp_path_factory):
    directory = tmp_path_factory.mktemp("server")
    with run_server(shutil.copytree(checkpoint, directory / "model"), directory / "log") as client:
        shutil.rmtree(directory / "model")  # all tests run without the checkpoint directory
        yield client


def test_parse_route_matches_parser(server, parser):
    texts = ["今天会下雨吗", "", "x" * 2001, *["wake me at 7 tomorrow"] * 120]
    assert_same(server.post("/parse", json={"text": texts[0]}).json(), parser.parse(texts[0]))
    assert_same(server.post("/parse", json={"texts": texts, "now": NOW}).json(), parser.parse(texts, now=NOW))
    assert server.post("/parse", json={"texts": []}).json() == []
    assert server.post("/parse", json={"text": texts[0], "threshold": 1}).json()["intent"] is None
    context = {"now": "2020-02-28T09:00[Europe/Oslo]", "expect": "date", "intents": ["set_alarm", "book_ticket"]}
    assert_same(server.post("/parse", json={"text": "tomorrow", **context}).json(), parser.parse("tomorrow", **context))


@pytest.mark.parametrize("extra_count", [0, 1000])
def test_lookups_apply_only_to_their_request(server, parser, extra_count):
    text = "weather in Kristiania"
    lookups = {"city": {"Oslo": ["Kristiania"]} | {f"town {index}": [] for index in range(extra_count)}}
    predictions = server.post("/parse", json={"texts": [text] * 2, "lookups": lookups}).json()
    assert_same(predictions, parser.parse([text] * 2, lookups=lookups))
    assert predictions[0]["slots"][0]["value"] == "Oslo"
    assert "Oslo" not in server.post("/parse", json={"text": text}).text
    options = {"text": text, "lookups": {"city": ["Kristiania", "README.md"]}}
    assert_same(server.post("/parse", json=options).json(), parser.parse(**options))


def test_health_info_and_openapi_describe_the_model(server, parser):
    identity = {"model": "model", "checksum": parser.checksum}
    assert server.get("/health").json() == {"status": "ok", **identity}
    info = server.get("/info").json()
    assert identity.items() <= info.items() and "get_weather" in info["intents"] and "city" in info["slots"]
    paths = server.get("/openapi.json").json()["paths"]
    assert paths.keys() == {"/parse", "/model/parse", "/health", "/info", "/metrics"}
    assert server.get("/docs").status_code == 200


def test_rasa_route_returns_intent_entities_and_fallback(server):
    def post_message(text):
        return server.post("/model/parse", json={"text": text, "message_id": "1", "token": None}).json()

    weather = post_message("查一下上海的天气")
    assert weather["intent"] == weather["intent_ranking"][0] and weather["intent"]["name"] == "get_weather"
    assert {"entity": "city", "start": 3, "end": 5, "value": "上海"}.items() <= weather["entities"][0].items()
    assert post_message("asdf qwer zxcv")["intent"]["name"] == "nlu_fallback"
    assert post_message("/restart")["intent"]["name"] == "restart"
    assert post_message("it costs $40")["entities"][-1]["entity"] == "amount-of-money"
    assert "limit is 2,000" in post_message("/" + "x" * 2000)["detail"]


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        (b'{"text": ', 400, "not valid JSON"),
        (b'{"text": "\xff"}', 400, "not valid JSON"),
        (b"[" * 100_000, 400, "not valid JSON"),
        (b"[]", 422, "JSON object"),
        (b"{}", 422, "either"),
        (b'{"text": "a", "texts": []}', 422, "either"),
        (b'{"text": 5}', 422, "text: .*string"),
        (b'{"texts": ["a", null]}', 422, "texts.1"),
        (b'{"text": "a", "threshold": NaN}', 422, "threshold"),
        (b'{"text": "a", "now": "soon"}', 422, "ISO 8601"),
        (b'{"text": "a", "now": 5}', 422, "now: .*string"),
        (b'{"text": "a", "now": "2027-01-04T09:00[Mars/Base]"}', 422, "unknown time zone"),
        (b'{"texts": [], "expect": ["\\ud800"]}', 422, "unknown slots.*city"),
        (b'{"text": "a", "expect": [1]}', 422, "expect.0"),
        (b'{"text": "a", "intents": ["fly"]}', 422, "unknown intents: fly"),
        (b'{"text": "a", "intents": []}', 422, "empty"),
        (b'{"text": "a", "lookups": "lookups.yml"}', 422, "lookups: .*dictionary"),
        (b'{"text": "a", "lookups": {"city": "README.md"}}', 422, "lookups.city: .*never a file"),
        (b'{"text": "a", "lookups": {"city": {"Oslo": "README.md"}}}', 422, "lookups.city.Oslo: .*list"),
        (b'{"text": "a", "lookups": {"city": [["README.md"]]}}', 422, "lookups.city"),
        (b'{"text": "a", "lookups": {"city": {"A": ["x"], "B": ["x"]}}}', 422, "'A' and 'B'"),
        (b'{"text": "a", "lookups": {"town": ["Oslo"]}}', 422, "town"),
        (b'{"text": "\\ud800"}', 422, "surrogate"),
        (b'{"\\ud800": 1}', 422, "."),
        (json.dumps({"text": "x" * 2001}).encode(), 422, "limit is 2,000"),
        (json.dumps({"texts": ["x"] * 1001}).encode(), 413, "limit is 1,000"),
        (json.dumps({"text": "x" * 1_100_000}).encode(), 413, "1 MB"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_invalid_body_returns_status_and_detail(server, body, status, message):
    reply = server.post("/parse", content=body)
    assert reply.status_code == status and re.search(message, reply.json()["detail"])


def test_disconnect_during_body_logs_no_traceback_or_utterance(server):
    with socket.create_connection(("127.0.0.1", server.base_url.port)) as connection:
        connection.sendall(b'POST /parse HTTP/1.1\r\nHost: a\r\nContent-Length: 99\r\n\r\n{"text": "confidential')
    predictions = server.post("/parse", content=b'{"texts": ["confidential", "\\ud800"]}').json()
    assert ["error" in prediction for prediction in predictions] == [False, True]
    log_path = server.log_path.read_text()
    assert "127.0.0.1" in log_path and "confidential" not in log_path and "Traceback" not in log_path


def test_protected_routes_require_api_key(authenticated_server):
    def get_status(route, body=None, authorization=""):
        method = "POST" if body else "GET"
        return authenticated_server.request(
            method, route, json=body, headers={"Authorization": authorization}
        ).status_code

    body_with_text = {"text": "hello"}
    for route, body in (
        ("/parse", body_with_text),
        ("/model/parse", body_with_text),
        ("/info", None),
        ("/metrics", None),
    ):
        headers = (f"bearer {API_KEY}", "", f"Bearer {API_KEY}x", f"Basic {API_KEY}", b"Bearer \xff")
        assert [get_status(route, body, header) for header in headers] == [200, 401, 401, 401, 401]
    assert [get_status(route) for route in ("/", "/health", "/docs", "/openapi.json")] == [200] * 4
    assert [
        get_status(httpx.URL(route, params={"token": API_KEY}), body_with_text) for route in ("/model/parse", "/parse")
    ] == [
        200,
        401,
    ]
    assert [get_status("/model/parse", body_with_text | {"token": token}) for token in (API_KEY, "é", 5, None)] == [
        200,
        401,
        401,
        401,
    ]
    assert get_status("/model/parse", {"text": "/restart"}) == 401
    assert "a-key" not in authenticated_server.log_path.read_text() + authenticated_server.get("/metrics").text


def test_failed_reload_keeps_current_model(server, checkpoint):
    server.process.send_signal(signal.SIGHUP)  # the checkpoint directory has been deleted
    wait_for_log(server, "reload failed", 1)
    assert server.post("/parse", json={"text": "hello"}).status_code == 200
    (server.log_path.parent / "model").symlink_to(shutil.copytree(checkpoint, server.log_path.parent / "second"))
    server.process.send_signal(signal.SIGHUP)
    wait_for_log(server, "Reloaded", 1)
    assert server.get("/health").json()["model"] == "second" and "Traceback" not in server.log_path.read_text()
    assert [read_metric(server, "msim_reloads_total", outcome=outcome) for outcome in ("failure", "success")] == [1, 1]


def test_workers_reload_under_load_and_aggregate_metrics(authenticated_server, checkpoint):
    link = authenticated_server.log_path.parent / "current"
    metric_selector = {"name": "msim_intents_total", "intent": "get_weather"}
    before = read_metric(authenticated_server, **metric_selector)
    is_reloaded = False

    def send_requests(connection):
        statuses = []
        while not is_reloaded or not statuses:
            reply = authenticated_server.post(
                "/parse", json={"text": "查一下上海的天气"}, headers={"Connection": connection}
            )
            statuses.append(reply.status_code)
            time.sleep(0.01)
        return statuses

    with ThreadPoolExecutor(3) as pool:
        clients = pool.map(send_requests, ("keep-alive", "keep-alive", "close"))
        try:
            link.unlink()
            authenticated_server.process.send_signal(signal.SIGHUP)
            wait_for_log(authenticated_server, "reload failed", 2)
            link.symlink_to(shutil.copytree(checkpoint, link.with_name("second")))
            authenticated_server.process.send_signal(signal.SIGHUP)
            wait_for_log(authenticated_server, "Reloaded: now serving second", 2)
        finally:
            is_reloaded = True
    statuses = [status for client in clients for status in client]
    assert set(statuses) == {200} and authenticated_server.get("/health").json()["model"] == "second"
    assert read_metric(authenticated_server, **metric_selector) == before + len(statuses)
    assert read_metric(authenticated_server, "msim_reloads_total") == 4  # two per worker


def test_metrics_contain_no_client_text(server):
    before = read_metric(server, "msim_rejections_total", reason="unreadable")
    server.post("/parse", json={"texts": ["", "confidential"]})
    server.post("/model/parse", json={"text": "/confidential"})
    server.get("/confidential")
    assert read_metric(server, "msim_rejections_total", reason="unreadable") == before + 1
    assert read_metric(server, "msim_http_requests_total", route="other", status="404") > 0
    assert read_metric(server, "msim_http_request_duration_seconds_count", route="/parse") > 0
    assert "confidential" not in server.get("/metrics").text


def test_sigterm_completes_request_in_flight(checkpoint, tmp_path):
    body = b'{"text": "put on some music"}'
    with (
        run_server(checkpoint, tmp_path / "log", "--workers", "2", "--threshold", "1") as client,
        socket.create_connection(("127.0.0.1", client.base_url.port)) as connection,
    ):
        headers = b"POST /parse HTTP/1.1\r\nHost: a\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n" % len(body)
        connection.sendall(headers)
        assert b"100 Continue" in connection.recv(100)
        client.process.send_signal(signal.SIGTERM)
        time.sleep(1.5)
        connection.sendall(body)
        reply = connection.makefile("rb").read()
    assert b"200 OK" in reply and b'"intent": null' in reply and b"play_music" in reply


@pytest.fixture
def tab(page):
    with page.context.browser.new_context() as context:
        yield context.new_page()


def test_page_renders_each_request_with_rejection_reason(server, tab):
    money = {"kind": "money", "value": 40, "unit": "USD"}
    prediction = build_example("pay [amount:$40], don't call [name:<b>Bo</b>], sing [song:it]", "pay")
    requests = []
    for slot, reason in zip(prediction["slots"], (None, "negated", "unfamiliar"), strict=True):
        word = prediction["text"][slot["start"] : slot["end"]]
        slot |= {"word": word, "value": word, "score": 1} | ({} if reason else {"resolved": money})
        decision = {"intent": None, "reason": reason} if reason else {"intent": "pay"}
        requests.append(
            {"start": slot["start"], "end": slot["end"], "slots": [slot], "excluded": [], "ranking": [], **decision}
        )
    prediction |= {"requests": requests, "values": [money | {"word": "$40"}]}
    tab.route("**/parse", lambda route: route.fulfill(json=prediction))
    tab.goto(str(server.base_url))
    tab.fill("#text", prediction["text"])
    tab.get_by_text("It prohibits or retracts").wait_for()
    assert tab.locator("h3").all_text_contents() == ["pay", "Negated", "Out of scope"]
    assert tab.locator("#slots mark.rejected").all_text_contents() == ["<b>Bo</b>", "it"]
    assert "$40 → 40 USD" in tab.text_content(".request") and "40 USD" in tab.text_content("#values")
    assert tab.locator("b").count() == 0


def test_page_renders_groups_exclusions_and_inclusive_date_range(server, tab):
    prediction = build_example("[top:ham] no [top:egg] and [top:tuna] March 3-5", "order")
    ham, egg, tuna = (
        slot | {"word": word, "value": word, "score": 1, "group": group}
        for slot, word, group in zip(prediction["slots"], ("ham", "egg", "tuna"), "112", strict=True)
    )
    prediction |= {"slots": [ham, tuna], "excluded": [egg], "ranking": []}
    dates = {"word": "March 3-5", "kind": "interval", "value": {"from": "2027-03-03", "to": "2027-03-06"}}
    prediction |= {"requests": [dict(prediction)], "values": [dates]}
    tab.route("**/parse", lambda route: route.fulfill(json=prediction))
    tab.goto(str(server.base_url))
    tab.fill("#text", prediction["text"])
    tab.get_by_text("from 2027-03-03 through 2027-03-05").wait_for()
    assert tab.locator("table.slots").all_text_contents() == ["Item 1tophamtopegg (excluded)", "Item 2toptuna"]
    assert tab.locator("#slots mark.excluded").all_text_contents() == ["egg"]


def test_page_keeps_one_request_in_flight_and_then_sends_latest_text(server, tab):
    routes = []
    tab.goto(str(server.base_url))
    tab.locator("#intents li").first.wait_for()
    tab.route("**/parse", lambda route: routes.append(route))
    tab.locator("#text").press_sequentially("play jazz")
    tab.get_by_text("Waiting for the server").wait_for()
    assert [route.request.post_data_json for route in routes] == [{"text": "p"}]
    with tab.expect_request("**/parse") as second_request:
        routes[0].continue_()
    assert second_request.value.post_data_json == {"text": "play jazz"}


def test_page_prompts_for_api_key(authenticated_server, tab):
    tab.goto(str(authenticated_server.base_url))
    tab.locator("#key:focus").wait_for()
    tab.fill("#text", "查一下上海的天气")
    for key, expected_text in (("错", "That key is invalid"), (API_KEY, "get_weather")):
        tab.fill("#key", key)
        tab.press("#key", "Enter")
        tab.locator("#message, h3", has_text=expected_text).wait_for()
    assert tab.locator("#key").is_hidden()


def test_page_retries_only_if_server_is_unresponsive(server, tab):
    tab.clock.install()
    tab.goto(str(server.base_url))
    tab.locator("#intents li").first.wait_for()
    pending_routes = []
    tab.route("**/parse", lambda route: pending_routes.append(route))
    tab.fill("#text", "查一下上海的天气")
    tab.get_by_text("Waiting for the server").wait_for()
    for _ in range(3):
        with tab.expect_request_finished(lambda request: request.url.endswith("/health")):
            tab.clock.fast_forward(10_000)
        tab.evaluate("fetch('health').then(response => response.json())")  # the page has then read its own response
    assert len(pending_routes) == 1 and "Waiting" in tab.text_content("#message")
    tab.route("**/health", lambda route: None)  # never fulfilled
    tab.clock.run_for(20_000)
    tab.get_by_text("can't be reached").wait_for()
    for handler, expected_text in (
        (lambda route: route.fulfill(status=503), "is busy"),
        (lambda route: route.continue_(), "get_weather"),
    ):
        tab.route("**/parse", handler)
        tab.clock.fast_forward(2000)
        tab.locator("#message, h3", has_text=expected_text).wait_for()
    assert tab.text_content("#message") == ""


def test_page_highlights_slots_and_renders_markup_as_text(server, page):
    requested_urls = []
    page.on("request", lambda request: requested_urls.append(request.url))
    page.goto(str(server.base_url))
    for text, text in (("😀𠮷 查一下上海的天气", "上海"), ("<img src=x> <b>hi</b> weather in Oslo", "Oslo")):
        page.fill("#text", text)
        page.locator("mark", has_text=text).wait_for()
        assert page.text_content("#slots") == text and page.locator("img, b").count() == 0
        assert page.locator(".request").first.locator(".ranking tr").count() == 3
    assert "get_weather" in page.locator("#intents li").all_text_contents()
    page.fill("#text", "\u200b")
    page.get_by_text("No readable text").wait_for()
    page.fill("#text", "x" * 2001)
    page.get_by_text("the limit is 2,000").wait_for()
    assert all(url.startswith(str(server.base_url)) for url in requested_urls)
