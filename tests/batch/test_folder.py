import csv
import os
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from textkin.batch import folder as folder_module
from textkin.batch.folder import label_folder, recipe_of
from textkin.batch.record import RECORD_NAME, open_record
from textkin.batch.shard import Job, Shard, label_shard
from textkin.data.writers.output import write_rows
from textkin.errors import TextkinError


@pytest.fixture
def into_folder(tickets_model, tmp_path, monkeypatch):
    """Labels inputs into out/, in a folder that holds a.csv and b.csv."""
    monkeypatch.chdir(tmp_path)
    for name in "ab":
        write(f"{name}.csv", f"text\nmy card {name}\n")
    return lambda *inputs, recipe="first": label_folder(
        tickets_model, Job(), inputs, Path("out"), recipe
    )


def write(path, text):
    Path(path).parent.mkdir(exist_ok=True, parents=True)
    Path(path).write_text(text)


def contents(folder):
    files = [path for path in Path(folder).rglob("*") if path.is_file()]
    return {
        f.relative_to(folder).as_posix(): f.read_bytes() for f in files if f.name != RECORD_NAME
    }


def test_each_input_gets_an_output_in_its_format(into_folder):
    write("c.jsonl", '{"text": "late parcel"}\n')
    write("d.txt", "late parcel\n")
    pq.write_table(pa.table({"text": ["late parcel"]}), "e.parquet")
    summary = into_folder("a.csv", "c.jsonl", "d.txt", "e.parquet")
    assert sorted(contents("out")) == ["a.csv", "c.jsonl", "d.txt.csv", "e.parquet"]
    assert (summary.written, summary.tally.rows, summary.failures) == (4, 4, [])


def test_a_folder_of_parquet_reads_as_one_table(into_folder):
    for name in "cd":
        pq.write_table(pa.table({"text": [f"late parcel {name}"]}), f"{name}.parquet")
    into_folder("c.parquet", "d.parquet")
    assert len(pq.read_table("out")) == 2


def edit_keeping_size_and_time(path):
    """Windows has no inode change time, so there the modification time has to show the edit."""
    before = os.stat(path)
    while os.stat(path).st_mtime_ns == before.st_mtime_ns:
        Path(path).write_text(Path(path).read_text().replace("card", "cart"))
    if sys.platform != "win32":
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    "change",
    [
        lambda: edit_keeping_size_and_time("a.csv"),
        lambda: os.truncate("out/a.csv", 0),
        lambda: os.remove("out/a.csv"),
    ],
)
def test_a_rerun_labels_only_what_changed(into_folder, change):
    into_folder("a.csv", "b.csv")
    assert into_folder("a.csv", "b.csv").skipped == 2
    change()
    untouched = os.stat("out/b.csv").st_ino
    again = into_folder("a.csv", "b.csv")
    assert (again.written, again.skipped, os.stat("out/b.csv").st_ino) == (1, 1, untouched)
    assert Path("a.csv").read_text().splitlines()[1] in Path("out/a.csv").read_text()


def test_a_folder_of_documents_is_labelled_again_when_one_changes(into_folder):
    write("mail/one.txt", "my card")
    into_folder("mail")
    assert into_folder("mail").skipped == 1
    edit_keeping_size_and_time("mail/one.txt")
    assert into_folder("mail").written == 1


def test_another_model_option_or_version_is_another_recipe(into_folder, monkeypatch):
    job = Job()
    recipes = [recipe_of(Path("a.csv"), job), recipe_of(Path("b.csv"), job)]
    assert recipes[0] == recipe_of(Path(shutil.copy("a.csv", "copy")), Job())
    for other in (replace(job, precision=0.9), Job(reading=replace(job.reading, header=False))):
        recipes.append(recipe_of(Path("a.csv"), other))
    monkeypatch.setattr(folder_module, "__version__", "99")
    recipes.append(recipe_of(Path("a.csv"), job))
    assert [into_folder("a.csv", recipe=r).written for r in [*recipes, recipes[0]]] == [1] * 6


@pytest.mark.parametrize("together", [True, False])
def test_inputs_of_one_name_keep_separate_outputs(into_folder, together):
    inputs = ["in/2023/part.csv", "in/2024/part.csv"]
    for path in inputs:
        write(path, f"text\nfrom {path}\n")
    for run in [inputs] if together else [inputs[:1], inputs[1:]]:
        into_folder(*run)
    into_folder(*inputs, recipe="second")
    written = contents("out")
    first = "2023/part.csv" if together else "part.csv"
    assert set(written) == {first, "2024/part.csv"}
    assert b"2023" in written[first]
    assert b"2024" in written["2024/part.csv"]


def test_a_damaged_record_costs_only_its_own_lines(into_folder):
    into_folder("a.csv")
    with Path("out", RECORD_NAME).open("ab") as record:
        record.write(b'\xff\n[1]\n{"input": "cut sho')
    assert into_folder("a.csv", "b.csv").skipped == 1
    assert into_folder("a.csv", "b.csv").skipped == 2


def test_a_shard_that_fails_midway_leaves_nothing_and_is_tried_again(into_folder):
    write("bad.jsonl", '{"text": "my card was charged twice"}\n' * 40_000 + "{broken\n")
    for _ in range(2):
        (failure,) = into_folder("bad.jsonl", "a.csv").failures
        assert "bad.jsonl, line 40,001" in failure
        assert list(contents("out")) == ["a.csv"]


def test_a_file_of_the_user_is_kept(into_folder):
    write("out/a.csv", "name,phone\nlobby,12\n")
    summary = into_folder("a.csv", "b.csv")
    assert (summary.written, Path("out/a.csv").read_text()) == (1, "name,phone\nlobby,12\n")
    assert "is not textkin's" in summary.failures[0]


@pytest.mark.parametrize("name", ["c.csv", "c.csv.gz", "c.jsonl", "c.parquet", "c.xlsx"])
def test_an_output_that_a_kill_left_unrecorded_counts_as_written(into_folder, name):
    write_rows(name, {"text": ["my card"]})
    into_folder(name)
    Path("out", RECORD_NAME).unlink()
    time.sleep(1.1 * name.endswith(("gz", "xlsx")))  # These formats can hold the time of writing.
    assert (into_folder(name).written, list(contents("out"))) == (1, [name])
    assert into_folder(name).skipped == 1


def test_an_edit_by_hand_is_kept_by_a_rerun(into_folder):
    into_folder("a.csv", "b.csv")
    edit_keeping_size_and_time("out/a.csv")
    edited = contents("out")
    with pytest.warns(UserWarning, match=r"Kept what was changed .*a\.csv"):
        summary = into_folder("a.csv", "b.csv")
    assert (summary.skipped, summary.failures, contents("out")) == (2, [], edited)


@pytest.mark.parametrize(
    ("change", "recipe"),
    [
        (lambda: None, "second"),
        (lambda: write("a.csv", "text\nlate parcel\n"), "first"),
        (lambda: Path("out", RECORD_NAME).unlink(), "first"),
    ],
)
def test_an_edit_by_hand_is_kept_when_its_file_is_out_of_date(into_folder, change, recipe):
    into_folder("a.csv", "b.csv")
    edit_keeping_size_and_time("out/a.csv")
    edited = contents("out")
    change()
    (failure,) = into_folder("a.csv", "b.csv", recipe=recipe).failures
    assert "was changed since" in failure
    assert contents("out") == edited


def test_two_runs_cannot_share_a_folder(into_folder):
    with open_record(Path("out"), "other"), pytest.raises(TextkinError, match="Another textkin"):
        into_folder("a.csv")


@pytest.mark.parametrize("jobs", [1, 3])
def test_rows_keep_their_order_across_batches(tickets_model, tickets, tmp_path, jobs):
    texts = [f"{text} {number}" for number, text in enumerate(tickets[0] * 80)]
    pq.write_table(pa.table({"text": texts}), tmp_path / "in.parquet")
    shard = Shard([str(tmp_path / "in.parquet")], tmp_path / "out.parquet")
    tally, expected = label_shard(tickets_model, Job(), shard, jobs), tickets_model.predict(texts)
    assert pq.read_table(shard.output).to_pydict() == {"text": texts, **expected.columns()}
    assert tally.rows == tally.drift.rows == len(texts)
    assert tally.drift.rank_sums == pytest.approx(expected.drift_evidence.rank_sums)


@pytest.fixture(scope="module")
def work(tickets_model, tickets, tmp_path_factory):
    """A folder with a model, shards in in/, and their labelled twins in expected/."""
    work = tmp_path_factory.mktemp("shards")
    tickets_model.save(work / "m.kin")
    (work / "in").mkdir()
    for number in range(5):
        with (work / "in" / f"{number}.csv").open("w", encoding="utf-8", newline="") as file:
            rows = ((number, text) for text in tickets[0] * 15)
            csv.writer(file).writerows([("shard", "text"), *rows])
    inputs = sorted(map(str, work.glob("in/*")))
    label_folder(tickets_model, Job(), inputs, work / "expected", "")
    return work


@pytest.fixture
def start(work, tmp_path):
    started = []

    def start(*flags):
        arguments = ["predict", "m.kin", "in/*.csv", "-o", f"{tmp_path}/", *flags]
        command = [sys.executable, "-m", "textkin", *arguments]
        started.append(psutil.Popen(command, cwd=work, stderr=subprocess.PIPE, text=True))
        return started[-1]

    yield start
    for process in started:
        with process:
            if process.poll() is None:
                process.kill()


def freeze_a_writer(run, candidates):
    """One of the processes, stopped while it has a draft open."""

    def has_draft(process):
        return any(file.path.endswith(".csv", 0, -17) for file in process.open_files())

    while run.poll() is None:
        for process in filter(has_draft, candidates()):
            process.suspend()
            while process.status() != psutil.STATUS_STOPPED:
                time.sleep(0.001)
            if has_draft(process):
                return process
            process.resume()
        time.sleep(0.005)
    return pytest.fail(f"The run ended first: {run.stderr.read()}")


@pytest.mark.not_under_wine("Wine does not tell psutil which files a process has open")
def test_a_rerun_after_sigkill_finishes_the_rest(start, work, tmp_path):
    run = start()
    freeze_a_writer(run, lambda: [run] if (tmp_path / "1.csv").exists() else []).kill()
    run.wait()
    left, expected = contents(tmp_path), contents(work / "expected")
    finished = {name: data for name, data in left.items() if not name.endswith(".tmp")}
    assert len(left) == len(finished) + 1
    assert finished.items() < expected.items()
    assert f"skipped {len(finished)} already finished" in start().communicate()[1]
    assert contents(tmp_path) == expected


@pytest.mark.not_under_wine("Dask waits for the coarse clock of Windows, which Wine lacks")
def test_a_local_cluster_outlives_a_worker_and_a_bad_shard(start, work, tmp_path):
    pytest.importorskip("distributed")
    bad = work / "bad.csv"
    bad.write_text("id,text\n" + "1,my card\n" * 3_000 + "1,2,3,4\n")
    run = start("bad.csv", "--cluster", "local", "--jobs", "2")
    worker = freeze_a_writer(run, lambda: run.children() if any(tmp_path.glob("?.csv")) else [])
    sockets = [s for process in (run, *run.children()) for s in process.net_connections()]
    worker.kill()
    complaints = run.communicate()[1]
    assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
    assert contents(tmp_path) == contents(work / "expected")
    assert "bad.csv, line 3,002" in complaints
    assert "Traceback" not in complaints
    assert run.returncode == 1
