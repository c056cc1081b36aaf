"""Runs the commands of docs/tutorial.md, and checks that they still print what it shows.

To paste in today's output and take the screenshots again:

    TEXTKIN_REFRESH_TUTORIAL=1 pytest tests/cli/test_tutorial.py

Then read the page, since its prose describes that output. Output that ends in a line of three
dots is an excerpt, and keeps its number of lines.
"""

import csv
import json
import os
import re
import shlex
import shutil
import subprocess
import time
from functools import partial
from urllib.request import ProxyHandler, Request, build_opener

import pytest

pytest.importorskip("fastapi")

# A command in a console block, and the output under it.
STEP = re.compile(r"^\$ (?P<command>.*)\n(?P<output>(?:(?!\$ |```).*\n)*)", re.MULTILINE)
EXCERPT_END = "...\n"
SHOWN_ADDRESS = "127.0.0.1:8000"
MIXED_LABELS = 150


class Terminal:
    """Stands in for the reader's shell, so that the test needs neither cat nor curl."""

    def __init__(self, spawn, folder, labels, photograph):
        self.spawn, self.folder, self.address = spawn, folder, None
        self.labels, self.photograph = labels, photograph

    def run(self, command):
        program, *arguments = shlex.split(command)
        return getattr(self, program)(*arguments)

    def cat(self, name):
        return (self.folder / name).read_text(encoding="utf-8-sig")

    def curl(self, url, flag, body):
        assert flag == "--json"
        url = "http://" + url.replace("localhost:8000", self.address)
        request = Request(url, body.encode(), {"Content-Type": "application/json"})
        with build_opener(ProxyHandler({})).open(request) as response:
            return response.read().decode() + "\n"

    def textkin(self, command, *arguments):
        if command == "serve":
            return self._serve(arguments)
        if command == "label":
            process, output = self._label(arguments)
        else:
            process, output = self._start(command, *arguments), ""
        output += process.communicate()[0]
        assert process.returncode == 0, output
        return re.sub(r"(?m)^Compiling .*\n", "", output)

    def _serve(self, arguments):
        process = self._start("serve", *arguments, "--port=0")
        line = next(line for line in process.stdout if line.startswith(("Serving", "Error")))
        assert line.startswith("Serving"), line
        self.address = re.search(r"127\.0\.0\.1:\d+", line)[0]
        return line.replace(self.address, SHOWN_ADDRESS)

    def _label(self, arguments):
        """Labels as the tutorial describes, and waits for each test as a person would."""
        process, output = self._start("label", *arguments, "--port=0"), ""
        while not (address := re.search(r"127\.0\.0\.1:\d+", output)):
            output += next(process.stdout)
        self.address = address[0]

        def post(path, **body):
            return json.loads(self.curl(f"localhost:8000/{path}", "--json", json.dumps(body)))

        while not (reply := post("next"))["status"]["supported"]:
            count, outlook = reply["status"]["labelled"], reply["status"]["outlook"]
            assert reply["status"]["problem"] is None
            if "Testing" in outlook:
                time.sleep(0.1)
                continue
            self.photograph(address[0], count)
            item = post("next", view={"random_only": count >= MIXED_LABELS})["item"]
            labels = [self.labels[item["text"]]]
            post("decide", key=item["key"], labels=labels, picked=item["picked"])
        post("finish")
        return process, output.replace(address[0], SHOWN_ADDRESS)

    def _start(self, *arguments):
        settings = {"PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1", "COLUMNS": "100"}
        environment = os.environ | settings
        environment.pop("TEXTKIN_TOKEN", None)
        return self.spawn(*arguments, stderr=subprocess.STDOUT, env=environment)


def outline(output, classes):
    """The first line of each paragraph, without the figures and classes that may change."""
    changing = "|".join([r"\b[0-9a-f]{12}\b", r"\d[\d.,]*", r"\s", *classes])
    paragraphs = output.removesuffix(EXCERPT_END).strip().split("\n\n")
    return {re.sub(changing, "", paragraph.partition("\n")[0]) for paragraph in paragraphs}


def with_outputs(tutorial, outputs):
    remaining = iter(outputs)

    def paste(step):
        output = next(remaining)
        if step["output"].endswith(EXCERPT_END):
            kept = step["output"].count("\n") - 1
            output = "".join(output.splitlines(keepends=True)[:kept]) + EXCERPT_END
        return f"$ {step['command']}\n{output}"

    return STEP.sub(paste, tutorial)


def photograph_labelling(page, images, address, count):
    if count < MIXED_LABELS:
        time.sleep(0.3)  # A person's pace gives the curve its points.
    if count == MIXED_LABELS - 1:
        page.set_viewport_size({"width": 1040, "height": 720})
        page.goto(f"http://{address}")
        page.wait_for_selector("#options .bar i")
        page.screenshot(path=images / "label.png")


def take_screenshots(page, terminal, images):
    page.set_viewport_size({"width": 1040, "height": 720})
    page.goto((terminal.folder / "report.html").as_uri())
    page.screenshot(path=images / "report.png")
    page.goto(f"http://{terminal.address}")
    page.get_by_label("Text").fill("The courier lost my parcel and I was still charged")
    page.wait_for_selector("#answer")
    page.screenshot(path=images / "service.png")


def test_the_tutorial_runs_and_shows_what_the_commands_print(spawn, tmp_path, tickets, request):
    root = request.config.rootpath
    shutil.copytree(root / "examples", tmp_path / "examples")
    path, images = root / "docs" / "tutorial.md", root / "docs" / "images"
    page = os.environ.get("TEXTKIN_REFRESH_TUTORIAL") and request.getfixturevalue("page")
    photograph = partial(photograph_labelling, page, images) if page else lambda *_: None
    terminal = Terminal(spawn, tmp_path, dict(zip(*tickets, strict=True)), photograph)
    tutorial = path.read_text(encoding="utf-8")
    outputs = [terminal.run(step["command"]) for step in STEP.finditer(tutorial)]

    if page:
        tutorial = with_outputs(tutorial, outputs)
        path.write_text(tutorial, encoding="utf-8", newline="\n")
        take_screenshots(page, terminal, images)

    classes = set(tickets[1])
    for step, output in zip(STEP.finditer(tutorial), outputs, strict=True):
        stale = outline(step["output"], classes) - outline(output, classes)
        assert not stale, f"`{step['command']}` prints something else now. {__doc__}"

    # The prose relies on these, whatever the figures are.
    with (tmp_path / "routed.csv").open(encoding="utf-8-sig", newline="") as file:
        routed = list(csv.DictReader(file))
    assert routed[0]["prediction"] == "billing"
    assert [row["prediction"] for row in routed[-3:]] == ["", "", ""]
    assert '"prediction":"billing"' in outputs[-1]
