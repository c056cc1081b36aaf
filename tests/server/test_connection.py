import socket
import time
from contextlib import suppress

import pytest

pytest.importorskip("fastapi")
from textkin.server import connection

HEALTH = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"
POST = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"


@pytest.fixture
def caller(serve, monkeypatch):
    monkeypatch.setattr(connection, "HEADER_SECONDS", 0.3)
    with socket.create_connection(("127.0.0.1", serve().port), timeout=30) as opened:
        yield opened


@pytest.mark.parametrize("sent", [b"", HEALTH[:-2]])
def test_a_connection_that_never_finishes_its_headers_is_closed(caller, sent):
    caller.sendall(sent)
    assert caller.recv(1) == b""


@pytest.mark.parametrize("start", [HEALTH[:-4], HEALTH + HEALTH[:-4], POST % 10**9])
def test_trickling_bytes_do_not_hold_it_open(caller, start):
    caller.sendall(start)
    sent = 0
    with suppress(OSError):
        while sent < 400:
            sent += caller.send(b"a")
            time.sleep(0.05)
    assert sent < 400


def test_a_request_in_progress_has_longer(caller):
    body = b'{"texts": []}'
    caller.sendall(POST % len(body))
    time.sleep(0.7)
    caller.sendall(body)
    assert caller.recv(100).startswith(b"HTTP/1.1 200")
