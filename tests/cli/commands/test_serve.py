import http.client
import json
import os
import re
import signal
import socket
import subprocess
import sys
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest

import textkin

pytest.importorskip("fastapi")

KERNELS_LOADED_LATE = """
import gc, sys, numba, textkin
from textkin.server.responder import Options, Responder

model = textkin.load(sys.argv[1])
Responder(model, Options()).warm_up(example_texts=False)
kernels = [item for item in gc.get_objects() if type(item) is numba.core.registry.CPUDispatcher]
before = [len(kernel.overloads) for kernel in kernels]
texts = [text[:length] for text in model.examples.texts for length in (5, 20, 200)]
model.predict(texts * 10, 0.9)
for text in texts[:60]:
    model.explain(text)
print([k.__name__ for k, count in zip(kernels, before) if len(k.overloads) > count])
print(sorted({"sklearn", "pandas"} & set(sys.modules)))
"""


def test_it_serves_on_loopback_logs_no_text_and_stops_on_ctrl_c(
    spawn, ctrl_c, model_file, tmp_path
):
    token = "a-token-for-these-tests"
    (tmp_path / "token").write_text(f"{token}\n")
    process = spawn("serve", model_file, "--port=0", "--precision=0.9", "--token-file=token")
    said = next(line for line in process.stderr if line.startswith("Serving"))
    address, opener = re.search(r"http://127.0.0.1:\d+", said)[0], build_opener(ProxyHandler({}))
    request = Request(f"{address}/predict?secret", b'{"texts": ["secret card"]}')
    with pytest.raises(HTTPError, match="401"):
        opener.open(request)
    request.add_header("Authorization", f"Bearer {token}")
    assert len(json.load(opener.open(request))["results"]) == 1
    ctrl_c(process)
    assert (process.communicate(timeout=60), process.returncode) == (("", ""), 130)


def port_of(lines):
    said = next(line for line in lines if line.startswith("Serving"))
    return int(re.search(r"127.0.0.1:(\d+)", said)[1])


def model_at(port):
    with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/model") as response:
        return json.load(response)["model"]


@pytest.mark.parametrize(
    "watch", [True, pytest.param(False, marks=pytest.mark.not_on_windows("It has no SIGHUP"))]
)
def test_an_update_is_served_without_a_restart(spawn, tiny, watch):
    process = spawn("serve", tiny, "--port=0", *["--watch"] * watch)
    port = port_of(process.stderr)
    assert model_at(port) == textkin.load(tiny).checksum
    textkin.load(tiny).update(["lost parcel"], ["delivery"]).save(tiny)
    if not watch:
        process.send_signal(signal.SIGHUP)
    new = textkin.load(tiny).checksum
    assert f"Reloaded {tiny}: model {new}.\n" in process.stderr
    assert model_at(port) == new


@pytest.mark.not_on_windows("It has no SIGHUP")
def test_closing_its_terminal_still_stops_it(spawn, tiny):
    window, terminal = os.openpty()
    process = spawn("serve", tiny, "--port=0", stderr=terminal)
    os.close(terminal)
    with open(window) as screen:
        assert any("Serving" in line for line in screen)
    process.send_signal(signal.SIGHUP)
    assert process.wait(60) == 143


@pytest.mark.not_on_windows("It has no SIGTERM")
def test_after_sigterm_a_request_finishes_or_is_refused(spawn, tiny):
    process, body = spawn("serve", tiny, "--port=0"), b'{"texts": ["refund"]}'
    port = port_of(process.stderr)
    idle, prompt, stalled = (
        http.client.HTTPConnection("127.0.0.1", port, timeout=60) for _ in range(3)
    )
    for caller in (prompt, stalled):
        caller.connect()
        caller.request("POST", "/predict", body[:5], {"Content-Length": len(body)})
    idle.request("GET", "/health")
    idle.getresponse().read()
    process.terminate()
    assert idle.sock.recv(1) == b""
    prompt.send(body[5:])
    assert [caller.getresponse().status for caller in (prompt, stalled)] == [200, 503]
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 143
    for caller in (idle, prompt, stalled):
        caller.close()


def test_warming_up_loads_every_kernel_that_requests_need(model_file):
    command = [sys.executable, "-c", KERNELS_LOADED_LATE, model_file]
    assert subprocess.check_output(command, text=True).splitlines() == ["[]", "[]"]


def test_mistakes_are_refused_before_it_listens(cli, model_file, monkeypatch):
    monkeypatch.delenv("TEXTKIN_TOKEN", raising=False)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = "serve", model_file, "--port", taken.getsockname()[1]
        assert "Choose another --port" in cli(*command).error
        assert "needs a token" in cli(*command, "--allow-host", "a.test").error
        assert "cannot be promised" in cli(*command, "--precision", "95").error
        monkeypatch.setenv("TEXTKIN_TOKEN", "short")
        assert "16 or more" in cli(*command).error
