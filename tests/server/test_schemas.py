import pytest

pytest.importorskip("fastapi")
from textkin.server import schemas

CARD = {"text": "My card was charged twice"}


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
        (b'{"texts": ' + b"[" * 25_000 + b"]" * 25_000 + b"}", 422),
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


@pytest.mark.parametrize("share", [5e-324, 1e-9, 1 - 1e-16])
def test_any_precision_and_shortlist_in_range_are_served(serve, share):
    body = {"texts": ["card"], "precision": share, "shortlist": share}
    assert serve()("/predict", body).status == 200
