import http.client
import json
import re
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import pytest


class Reply(NamedTuple):
    status: int
    text: str
    headers: http.client.HTTPMessage

    @property
    def json(self):
        return json.loads(self.text, parse_constant=pytest.fail)


class Served(NamedTuple):
    port: int
    stop: Callable[[], None]
    service: Any = None

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/"

    def metric(self, name):
        return float(re.search(f"^{re.escape(name)} (.*)$", self("/metrics").text, re.MULTILINE)[1])

    def __call__(self, path, body=None, headers=None):
        """A GET; given a body, a POST of it: a dict as JSON, an iterator in chunks."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        body = json.dumps(body) if isinstance(body, dict) else body
        try:
            connection.request("GET" if body is None else "POST", path, body, headers or {})
            response = connection.getresponse()
            return Reply(response.status, response.read().decode(), response.headers)
        finally:
            connection.close()


@pytest.fixture
def serve(serve_app, tickets_model):
    """Starts the service on loopback, whatever address its `Access` names."""
    from textkin.server.access import Access
    from textkin.server.app import create_app
    from textkin.server.responder import Options
    from textkin.server.service import Service

    def start(model=tickets_model, precision=None, shortlist=None, port=0, **access):
        service = Service(model, Options(precision, shortlist=shortlist))
        return serve_app(create_app(service, Access(**access)), port)._replace(service=service)

    return start


@pytest.fixture
def serve_app():
    """Starts a real server on loopback."""
    pytest.importorskip("fastapi")
    from textkin.server import run

    started = []

    def start(app, port=0):
        server = run.create_server(app)
        bound = run.bind("127.0.0.1", port)
        bound.listen()
        port, thread = bound.getsockname()[1], threading.Thread(target=server.run, args=[[bound]])
        thread.start()

        def stop():
            server.should_exit = True
            thread.join()

        started.append(Served(port, stop))
        return started[-1]

    yield start
    for served in started:
        served.stop()
