import json
import socket

import pytest

pytest.importorskip("fastapi")
from textkin.errors import InputError
from textkin.server.access import Access

TOKEN = "a-token-for-these-tests"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
CARD = {"text": "My card was charged twice"}


def shows_examples(call, headers=None):
    return any(example["text"] for example in call("/explain", CARD, headers).json["neighbors"])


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
