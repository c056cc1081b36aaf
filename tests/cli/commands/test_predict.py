import csv
import io
import json
import os
import subprocess
import sys
import threading
import time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import textkin

ADDED = ["prediction", "guess", "confidence", "reason"]
TEXTS = ["My card was charged twice", "", "my parcel\nnever arrived", "zzzqx vvwk"]


def write_csv(path, texts, header=("id", "text")):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *((f"{n:03}", text) for n, text in enumerate(texts))])
    return path


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def next_line(process):
    deadline = threading.Timer(120, process.kill)  # A line that is held back never comes.
    deadline.daemon = True
    deadline.start()
    line = b""
    while not line.endswith(b"\n"):
        byte = os.read(process.stdout.fileno(), 1)
        assert byte, process.stderr.read()
        line += byte
    deadline.cancel()
    return line.decode()


def send(process, text):
    process.stdin.write(text)
    process.stdin.flush()


def test_each_row_comes_out_in_order_with_the_answers_of_the_library(
    cli, model_file, tickets_model, tmp_path
):
    ran = cli("predict", model_file, write_csv(tmp_path / "new.csv", TEXTS))
    rows, expected = rows_of(ran.out), tickets_model.predict(TEXTS)
    assert list(rows[0]) == ["id", "text", *ADDED]
    assert [(row["id"], row["text"]) for row in rows] == [(f"00{n}", TEXTS[n]) for n in range(4)]
    assert [row["prediction"] or None for row in rows] == expected.prediction
    assert [row["guess"] for row in rows] == expected.guess
    assert [row["reason"] or None for row in rows] == expected.reason
    assert [float(row["confidence"]) for row in rows] == expected.confidence.round(6).tolist()
    assert (ran.status, ran.err.splitlines()[-1]) == (0, "Answered 2 of 4 rows (50.0%).")


def test_json_prints_a_record_a_line(cli, model_file, tickets_model):
    ran = cli("predict", model_file, "-", "--json", stdin="charged twice, again\n\n")
    first, second = map(json.loads, ran.out.splitlines())
    assert first["text"] == "charged twice, again"
    assert first["prediction"] == tickets_model.predict([first["text"]]).prediction[0]
    assert (second["prediction"], second["confidence"], second["reason"]) == (None, 0, "empty")


def test_a_precision_abstains_as_the_library_does(cli, model_file, tickets_model, tickets):
    texts = [" ".join(text.split()[:4]) for text in tickets[0][:80]]
    ran = cli(
        "predict", model_file, "-", "--format=lines", "--precision=0.9", stdin="\n".join(texts)
    )
    expected = tickets_model.predict(texts, precision=0.9).prediction
    assert [row["prediction"] or None for row in rows_of(ran.out)] == expected
    assert expected != tickets_model.predict(texts).prediction


def test_a_shortfall_is_said_once(cli, model_file):
    ran = cli("predict", model_file, "-", "--precision=0.999", "--per-class", stdin="my card\n")
    assert ran.err.count("cannot support 99.9% precision") == 1
    assert rows_of(ran.out)[0]["prediction"] == ""


def test_drift_is_noticed_only_in_unfamiliar_rows(cli, model_file, tickets_csv):
    strange = "".join(f"the volcano erupted over {n} glaciers\n" for n in range(300))
    assert "Drift" in cli("predict", model_file, "-", stdin=strange).err
    assert "Drift" not in cli("predict", model_file, tickets_csv).err


def test_the_columns_of_training_are_preferred(cli, tickets, tmp_path):
    from textkin.model.source import Source

    model = textkin.train(*tickets, source=Source(("note",)))
    model.save(tmp_path / "m.kin")
    texts = ["my card was charged twice", "the parcel never arrived"]
    assert len(set(model.predict(texts).guess)) == 2
    (tmp_path / "new.csv").write_text("note,text\n{},{}\n".format(*texts))
    for flags, text in zip([(), ("--text", "text")], texts, strict=True):
        (row,) = rows_of(cli("predict", "m.kin", "new.csv", *flags).out)
        assert row["guess"] == model.predict([text]).guess[0]


def test_a_pattern_goes_to_one_file_in_sorted_order(cli, model_file, tmp_path):
    write_csv(tmp_path / "b.csv", ["second"])
    write_csv(tmp_path / "a.csv", ["first"], header=("key", "text"))
    assert cli("predict", model_file, "*.csv", "-o", "all.parquet").status == 0
    table = pq.read_table(tmp_path / "all.parquet")
    assert table.column_names == ["key", "text", "id", *ADDED]
    assert table["text"].to_pylist() == ["first", "second"]


@pytest.mark.parametrize("labels", [[1, 2], [["a", "b"], ["c"]]])
def test_parquet_keeps_the_type_of_the_labels(cli, tmp_path, labels):
    texts = ["refund my money", "reset my password"]
    model = textkin.train(texts, labels)
    model.save(tmp_path / "m.kin")
    pq.write_table(pa.table({"text": texts}), tmp_path / "new.parquet")
    assert cli("predict", "m.kin", "new.parquet", "-o", "out.parquet").status == 0
    written = pq.read_table(tmp_path / "out.parquet").to_pydict()
    assert written == {"text": texts, **model.predict(texts).columns()}


@pytest.mark.parametrize("output", ["new.csv", "tickets.kin", "tickets.examples.parquet", "./"])
def test_neither_an_input_nor_the_model_is_overwritten(cli, model_file, tmp_path, output):
    write_csv(tmp_path / "new.csv", TEXTS)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert "also an input" in cli("predict", model_file, "new.csv", "-o", output).error
    assert {path: path.read_bytes() for path in before} == before


def test_output_appended_to_the_input_is_refused(spawn, model_file, tmp_path):
    before = write_csv(tmp_path / "new.csv", TEXTS).read_bytes()
    with (tmp_path / "new.csv").open("a") as appended:
        process = spawn("predict", model_file, "new.csv", stdout=appended)
    assert "Standard output goes to the input" in process.communicate()[1]
    assert (tmp_path / "new.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["*.tsv"], "No file matches"),
        (["gone.csv"], "does not exist"),
        (["new.csv", "--per-class"], "needs a precision"),
        (["new.csv", "--precision", "95"], "cannot be promised"),
        (["new.csv", "-o", "out.doc"], "Cannot tell what to write"),
        (["new.csv", "-o", "out/", "--json"], "Leave out --json"),
        (["new.csv", "-o", "out/", "--jobs", "0"], "not a number of jobs"),
        (["new.csv", "--cluster", "local"], "-o a folder"),
    ],
)
def test_a_mistake_gets_one_line_and_no_rows(cli, model_file, tmp_path, arguments, cause):
    write_csv(tmp_path / "new.csv", TEXTS)
    ran = cli("predict", model_file, *arguments)
    assert cause in ran.error
    assert ran.out == ""


def test_a_bad_shard_is_named_and_the_others_finish(cli, model_file, tmp_path):
    (tmp_path / "a.parquet").write_bytes(b"PAR1 cut short")
    write_csv(tmp_path / "b.csv", TEXTS)
    ran = cli("predict", model_file, "a.parquet", "b.csv", "-o", "out")
    assert "a.parquet is damaged" in ran.error
    assert "Wrote 1 file to out; 1 failed." in ran.err
    assert len(rows_of((tmp_path / "out" / "b.csv").read_text())) == 4


@pytest.mark.parametrize(
    ("first", "line"), [("", "{}\n"), ("", '{{"text": "{}"}}\n'), ("id,text\n", "7,{}\n")]
)
def test_lines_piped_slowly_are_answered_one_by_one(
    spawn, ctrl_c, model_file, tickets_model, first, line
):
    process = spawn("predict", model_file, "-", "--json")
    send(process, first)
    for text in ["refund", "my café parcel is late", "I forgot my password"]:
        send(process, line.format(text))
        row = json.loads(next_line(process))
        assert (row["text"], row["guess"]) == (text, tickets_model.predict([text]).guess[0])
    time.sleep(0.3)  # Python misses a signal that lands in the instant before a blocking read.
    ctrl_c(process)
    assert (process.wait(20), process.stderr.read().count("Traceback")) == (130, 0)


def test_a_closed_pipe_ends_the_run_quietly(spawn, model_file, tmp_path):
    process = spawn("predict", model_file, write_csv(tmp_path / "new.csv", TEXTS * 20_000))
    next_line(process)
    process.stdout.close()
    assert (process.wait(60), process.stderr.read().count("Traceback")) == (141, 0)


def test_a_small_file_imports_nothing_needless(model_file, tmp_path):
    script = "import sys, textkin.cli as c; c.run(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, "predict", model_file]
    ran = subprocess.run(
        [*command, write_csv(tmp_path / "new.csv", TEXTS)], capture_output=True, text=True
    )
    assert "Answered" in ran.stderr
    heavy = {"sklearn", "pandas", "pyarrow", "distributed", "fastapi", "jinja2"}
    assert heavy.isdisjoint(ran.stdout.splitlines()[-1].split())


def test_a_document_of_an_input_folder_is_not_replaced(cli, tiny, tmp_path):
    (tmp_path / "mail").mkdir()
    (tmp_path / "mail" / "one.csv").write_text("refund")
    assert "in an input folder" in cli("predict", tiny, "mail", "-o", "mail/one.csv").error
    assert (tmp_path / "mail" / "one.csv").read_text() == "refund"


def test_a_file_named_like_the_pipe_does_not_swallow_it(cli, tiny, tmp_path):
    assert "cannot be piped" in cli("evaluate", tiny, "tiny.csv", "--report", "-").error
    (tmp_path / "-").write_text("anything")
    assert "Answered 1 of 1" in cli("predict", tiny, "-", stdin="text\nrefund\n").err


def test_a_column_that_is_named_and_absent_is_pointed_out(cli, tiny):
    assert "Ignored --id nope" in cli("predict", tiny, "tiny.csv", "--id", "nope").err


def test_the_next_run_clears_the_draft_of_a_killed_one(cli, model_file, tmp_path):
    source = write_csv(tmp_path / "new.csv", TEXTS)
    own, other = (tmp_path / f".{name}.csv.0123456789ab.tmp" for name in ("out", "other"))
    for draft in (own, other):
        draft.write_text("id,text\n1,private")
    assert cli("predict", model_file, source, "-o", tmp_path / "out.csv").status == 0
    assert list(tmp_path.glob(".o*")) == [other]
