"""The service behind a real nginx, configured as the manual says."""

import os
import re
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest

pytest.importorskip("fastapi")
from textkin.server import schemas

MANUAL = Path(__file__).parents[2] / "docs" / "service.md"
NGINX = shutil.which("nginx", path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"]))
TOKEN = "a-token-for-these-tests"
HOST = {"Host": "labels.example.com"}
BEARER = HOST | {"Authorization": f"Bearer {TOKEN}"}
CARD = {"text": "My card was charged twice"}

pytestmark = pytest.mark.skipif(not NGINX, reason="nginx is not installed")


@pytest.fixture
def proxy(serve, tmp_path):
    manual = MANUAL.read_text("utf-8")
    allowed = re.search(r"textkin serve .*--allow-host (\S+)", manual)[1]
    served = serve(token=TOKEN, allowed_hosts=(allowed,))
    location = re.search(r"```nginx\n(.*?)```", manual, re.DOTALL)[1]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (tmp_path / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}\n"
        f"http {{ access_log off; {' '.join(f'{kind}_temp_path {kind};' for kind in kinds)}\n"
        f"server {{ listen 127.0.0.1:{port}; {location.replace(':8000', f':{served.port}')} }} }}"
    )
    with subprocess.Popen([NGINX, "-p", tmp_path, "-c", "nginx.conf"]) as nginx:
        try:
            while nginx.poll() is None and not (tmp_path / "nginx.pid").exists():
                time.sleep(0.02)
            assert nginx.poll() is None
            yield served._replace(port=port)
        finally:
            nginx.terminate()


def test_the_token_and_the_host_are_checked_and_example_texts_withheld(proxy, tickets_model):
    assert proxy("/textkin/health", None, HOST).status == 200
    assert proxy("/textkin/explain", CARD, HOST).status == 401
    assert proxy("/textkin/explain", CARD, BEARER | {"Host": "other.test"}).status == 400
    answer = proxy("/textkin/explain", CARD, BEARER).json
    assert answer["prediction"] == tickets_model.explain(CARD["text"]).prediction
    assert [example["text"] for example in answer["neighbors"]] == [None] * 5
    assert proxy("/textkin/openapi.json", None, BEARER).json["servers"] == [{"url": "/textkin"}]


def test_the_largest_body_passes(proxy):
    body = b'{"texts": ["card"]}'.ljust(schemas.MAX_BODY_BYTES)
    assert len(proxy("/textkin/predict", body, BEARER).json["results"]) == 1


def test_the_page_works_under_the_prefix(proxy, page):
    page.goto(f"{proxy.url}textkin")
    page.get_by_label("Token").fill(TOKEN)
    page.get_by_label("Text").fill(CARD["text"])
    page.get_by_text("This service does not show the examples' texts.").wait_for()
    assert (page.locator("#examples li").count(), page.locator("#examples p").count()) == (5, 0)
