import json
import socket

import pytest

pytest.importorskip("fastapi")

from textkin.errors import InputError
from textkin.server import middleware, schemas
from textkin.server.access import Access

TOKEN = "a-token-for-these-tests"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
CARD = {"text": "My card was charged twice"}


def raw_reply(call, request):
    with socket.create_connection(("127.0.0.1", call.port), timeout=60) as connection:
        connection.sendall(request)
        return connection.recv(100_000)


def shows_examples(call, headers=None):
    return any(example["text"] for example in call("/explain", CARD, headers).json["neighbors"])


def test_malformed_requests_are_refused_without_an_echo(serve, caplog):
    call = serve()
    for body, status in [
        (b"", 400),
        (b'{"texts": ["secret', 400),
        (b'{"texts": ["secret\xff"]}', 400),
        (b'{"texts": [], "precision": ' + b"9" * 5_000 + b"}", 400),
        (b'"secret"', 422),
        (b'{"texts": "secret"}', 422),
        (b'{"texts": [["secret"]]}', 422),
        (b'{"texts": [NaN]}', 422),
        (b'{"texts": [], "secret": 1}', 422),
        (b'{"texts": [], "\\ud800secret": 1}', 422),
        (b'{"texts": ["secret"], "precision": NaN}', 422),
        (b'{"texts": ["secret"], "precision": 1e999}', 422),
        (b'{"texts": ["secret"], "precision": 95}', 422),
        (b'{"texts": ["secret"], "precision": true}', 422),
        (b'{"texts": ["secret"], "precision": "secret"}', 422),
        (b'{"texts": ' + b"[" * 200_000, 422),
        (b'{"texts": ' + b"[" * 50_000, 422),
        (b'{"texts": [' + b"[]," * 200_000, 422),
        ({"texts": [""] * (schemas.MAX_TEXTS + 1)}, 422),
        ({"texts": ["secret"] * (schemas.MAX_TEXTS + 1)}, 422),
    ]:
        reply = call("/predict", body)
        assert (reply.status, "secret" in reply.json["detail"]) == (status, False), reply.text
    assert call("/explain", {"text": "a" * (schemas.MAX_EXPLAINED_CHARACTERS + 1)}).status == 422
    assert call("/explain", CARD | {"neighbors": -1}).status == 422
    assert not caplog.records


def test_the_most_texts_are_served_whatever_they_hold(serve):
    body = {"precision": 0.8, "texts": ['a ", [[{ \\'] * schemas.MAX_TEXTS}
    assert len(serve()("/predict", body).json["results"]) == schemas.MAX_TEXTS


@pytest.mark.parametrize("precision", [5e-324, 1e-9, 1 - 1e-16])
def test_any_precision_in_range_is_served(serve, precision):
    assert serve()("/predict", {"texts": ["card"], "precision": precision}).status == 200


def test_a_body_past_the_limit_is_refused_before_it_is_read(serve):
    head = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
    assert raw_reply(serve(), head % (schemas.MAX_BODY_BYTES + 1)).startswith(b"HTTP/1.1 413")


def test_a_chunked_body_has_the_same_limit(serve):
    call = serve()
    assert call("/predict", iter([b'{"texts": ', b'["card"]}'])).status == 200
    assert call("/predict", iter([b" " * (schemas.MAX_BODY_BYTES // 10 + 1)] * 10)).status == 413


def test_a_stalled_body_is_given_up(serve, monkeypatch):
    monkeypatch.setattr(middleware, "BODY_SECONDS", 0.05)
    head = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{"
    assert raw_reply(serve(), head).startswith(b"HTTP/1.1 408")


def test_bodies_held_at_once_are_bounded_and_released(serve, monkeypatch):
    monkeypatch.setattr(middleware, "MAX_HELD_BYTES", 1_000_000)
    call, body = serve(), b'{"texts": []}'
    assert call("/predict", body + b" " * 3_000_000).status == 503
    assert [call("/predict", body + b" " * 900_000).status for _ in range(2)] == [200, 200]


def test_a_fault_is_logged_without_its_text(serve, tickets_model, monkeypatch, caplog):
    monkeypatch.setattr(tickets_model, "predict", lambda texts, *_: int(texts[0]))
    reply = serve()("/predict", {"texts": ["secret"]})
    assert (reply.status, "ValueError" in caplog.text) == (500, True)
    assert "secret" not in caplog.text + reply.text


def test_only_the_names_of_this_machine_are_served(serve):
    call = serve()
    for path in ("/", "/model"):
        for host in ("localhost", "LOCALHOST:80", "[::1]:8000", "127.0.0.1:1"):
            assert call(path, headers={"Host": host}).status == 200
        for host in ("", "rebound.test", "localhost.test", "127.0.0.1.test", "localhost:1@a.test"):
            assert call(path, headers={"Host": host}).status == 400
    assert call("/explain", CARD, {"Sec-Fetch-Site": "cross-site"}).status == 403


def test_a_proxy_may_use_the_names_allowed(serve):
    call = serve(token=TOKEN, allowed_hosts=("Labels.test",))
    statuses = [
        call("/model", None, BEARER | {"Host": h}).status for h in ("labels.test", "b.test")
    ]
    assert statuses == [200, 400]


@pytest.mark.parametrize(
    "settings", [{"host": "0.0.0.0"}, {"host": ""}, {"allowed_hosts": ("a.test",)}, {"token": ""}]
)
def test_an_open_service_needs_a_proper_token(settings):
    with pytest.raises(InputError, match="token"):
        Access(**settings)


def test_the_token_guards_all_but_the_page_and_health(serve):
    call = serve(host="0.0.0.0", token=TOKEN)
    bodies = {"/predict": {"texts": []}, "/explain": CARD}
    for path in (*bodies, "/model", "/metrics", "/openapi.json"):
        for wrong in ("", TOKEN, f"Basic {TOKEN}", f"Bearer {TOKEN}x", "Bearer é"):
            assert call(path, bodies.get(path), {"Authorization": wrong}).status == 401
        assert call(path, bodies.get(path), BEARER | {"Host": "any.test"}).status == 200
    assert (call("/").status, call("/health").status) == (200, 200)


@pytest.mark.parametrize(
    ("settings", "headers", "shown"),
    [
        ({}, {}, True),
        ({}, {"X-Forwarded-For": "192.0.2.1"}, False),
        ({"example_texts": False}, {}, False),
        ({"allowed_hosts": ("a.test",)}, {}, False),
        ({"host": "0.0.0.0"}, {}, False),
        ({"host": "0.0.0.0", "example_texts": True}, {}, True),
    ],
)
def test_example_texts_stay_on_the_machine_unless_asked_for(serve, settings, headers, shown):
    assert shows_examples(serve(token=TOKEN, **settings), BEARER | headers) == shown


def test_a_silent_proxy_gets_no_example_texts(serve):
    body = json.dumps(CARD).encode()
    head = b"POST /explain HTTP/1.0\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % len(body)
    with socket.create_connection(("127.0.0.1", serve().port)) as connection:
        connection.sendall(head + body)
        answer = json.loads(connection.makefile("rb").read().partition(b"\r\n\r\n")[2])
    assert {example["text"] for example in answer["neighbors"]} == {None}
