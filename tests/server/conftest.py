import http.client
import json
import threading
from typing import NamedTuple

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

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/"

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
def serve(tickets_model):
    """Starts a real server on loopback, whatever address its `Access` names."""
    pytest.importorskip("fastapi")
    from textkin.server import run
    from textkin.server.access import Access

    started = []

    def start(model=tickets_model, precision=None, **access):
        server = run.create_server(run.Service(model, precision), Access(**access))
        bound = run.bind("127.0.0.1", 0)
        bound.listen()
        port, thread = bound.getsockname()[1], threading.Thread(target=server.run, args=[[bound]])
        thread.start()
        started.append((server, thread))
        return Served(port)

    yield start
    for server, thread in started:
        server.should_exit = True
        thread.join()
