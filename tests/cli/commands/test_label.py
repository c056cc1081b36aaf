import csv
import json
import re
from urllib.request import ProxyHandler, build_opener

import pytest

import textkin

pytest.importorskip("fastapi")


def connect(process):
    said = next(line for line in process.stderr if line.startswith(("Label at", "Error")))
    address, opener = re.search(r"http://[\d.:]+", said)[0], build_opener(ProxyHandler({}))
    return lambda path, **body: json.load(
        opener.open(f"{address}/{path}", json.dumps(body).encode())
    )


def test_a_kill_and_a_resorted_file_lose_nothing(spawn, cli, write_csv, tickets, tmp_path):
    truth, made = dict(zip(*tickets, strict=True)), {}
    for order in (1, -1):
        data = write_csv("pool.csv", [[text] for text in list(truth)[::order]], ["body"])
        process = spawn("label", data, "--port=0")
        post = connect(process)
        item = post("next")["item"]
        for _ in range(20):
            assert item["text"] not in made
            made[item["text"]] = label = truth[item["text"]]
            item = post("decide", key=item["key"], labels=[label], picked=item["picked"])["item"]
        if order == 1:
            process.kill()
            process.wait()
    assert "Another textkin label" in cli("label", data).error
    summary = post("finish")["summary"]
    assert process.communicate(timeout=120)[0].split() == " ".join(summary).split()
    assert process.returncode == 0
    with (tmp_path / "labels.csv").open(encoding="utf-8-sig", newline="") as file:
        assert {row["text"]: row["label"] for row in csv.DictReader(file)} == made
    assert sorted(textkin.load(tmp_path / "labels.kin").examples.texts) == sorted(made)


def test_ctrl_c_writes_the_table(spawn, ctrl_c, write_csv, four_rows, tmp_path):
    process = spawn("label", write_csv("pool.csv", four_rows), "--port=0", "-o", "l.jsonl")
    post = connect(process)
    item = post("next")["item"]
    post("decide", key=item["key"], labels=["a", "b"], picked=item["picked"])
    ctrl_c(process)
    assert "Wrote l.jsonl: 1 labelled text." in process.communicate(timeout=120)[0]
    assert json.loads((tmp_path / "l.jsonl").read_text())["label"] == ["a", "b"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "tiny.csv"], "input"),
        (["-o", "other.csv"], "would replace other work"),
        (["-o", "tiny.tsv"], "tiny.kin exists"),
        (["-o", "labels.db"], "End its name in"),
        (["--precision", "95"], "cannot be promised"),
        (["--model", "tiny.kin"], "already taught"),
        (["--host", "0.0.0.0"], "needs a token"),
    ],
)
def test_a_refusal_changes_no_file(cli, tiny, write_csv, snapshot, monkeypatch, arguments, message):
    monkeypatch.delenv("TEXTKIN_TOKEN", raising=False)
    write_csv("other.csv", [])
    before = snapshot()
    assert message in cli("label", "tiny.csv", *arguments).error
    assert snapshot() == before
