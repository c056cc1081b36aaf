import json
import re
import socket
import subprocess
import sys
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest

pytest.importorskip("fastapi")

KERNELS_LOADED_LATE = """
import gc, sys, numba, textkin
from textkin.server.service import Service

model = textkin.load(sys.argv[1])
Service(model).warm_up(example_texts=False)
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
