import socket

import pytest

pytest.importorskip("fastapi")
from textkin.server import middleware, schemas


def raw_reply(call, request):
    with socket.create_connection(("127.0.0.1", call.port), timeout=60) as connection:
        connection.sendall(request)
        return connection.recv(100_000)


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
    monkeypatch.setattr(tickets_model, "predict", lambda texts, *_, **__: int(texts[0]))
    reply = serve()("/predict", {"texts": ["secret"]})
    assert (reply.status, "ValueError" in caplog.text) == (500, True)
    assert "secret" not in caplog.text + reply.text
