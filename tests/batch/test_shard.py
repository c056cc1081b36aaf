import gc
import json
import tracemalloc

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import textkin
from textkin.batch.shard import Job, Shard, label_shard
from textkin.data.columns.predicted import PREDICTED_COLUMNS, PredictedColumn
from textkin.data.writers.output import write_rows


def test_a_new_column_of_predictions_is_written_with_its_type(tmp_path, monkeypatch):
    standard = textkin.Predictions.columns

    def columns(result):
        return standard(result) | {"rival_1": result.guess, "share_1": [1 / 3] * len(result)}

    monkeypatch.setattr(textkin.Predictions, "columns", columns)
    monkeypatch.setitem(PREDICTED_COLUMNS, "rival_N", PredictedColumn("label", "", optional=True))
    monkeypatch.setitem(PREDICTED_COLUMNS, "share_N", PredictedColumn(float, "", optional=True))
    model = textkin.train(["refund my money", "reset password"], [3, 7])
    source = tmp_path / "in.csv"
    source.write_text("text\nrefund\n")
    for name in ("out.parquet", "out.csv"):
        label_shard(model, Job(), Shard([str(source)], tmp_path / name))

    written = pq.read_table(tmp_path / "out.parquet").select(["rival_1", "share_1"])
    assert written == pa.table({"rival_1": [3], "share_1": [1 / 3]})
    header, row = (tmp_path / "out.csv").read_text().splitlines()
    assert header.endswith("reason,rival_1,share_1")
    assert row.endswith(",3,0.333333")


def test_no_batch_waits_for_the_garbage_collector(tickets_model, tmp_path):
    # The command seldom runs the collector, so arrays in a cycle would pile up.
    source = tmp_path / "in.csv"
    source.write_text("id,text\n" + "7,my card was charged twice\n" * 50_000)
    shard = Shard([str(source)], tmp_path / "out.csv")
    label_shard(tickets_model, Job(), shard)
    gc.disable()
    tracemalloc.start()
    try:
        label_shard(tickets_model, Job(), shard)
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
        gc.enable()
    assert held < 2 * source.stat().st_size


@pytest.mark.parametrize("n_jobs", [1, 3])
@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_a_large_file_gets_the_answers_of_the_library(
    tickets, tickets_model, tmp_path, suffix, n_jobs
):
    odd = [
        "",
        'my "CARD"\\n',
        "Straße ﬁnal refund™ 환불",
        "late\n\nAnn wrote:\n> card",
        "ﷺ a\u0301\u0323",
    ]
    texts = [f"{text} {n}" for n in range(60) for text in [*tickets[0], *odd]] + odd
    source = tmp_path / f"in.{suffix}"
    write_rows(source, {"id": list(range(len(texts))), "text": texts})
    label_shard(
        tickets_model, Job(precision=0.9), Shard([str(source)], tmp_path / "out.parquet"), n_jobs
    )

    written = pq.read_table(tmp_path / "out.parquet").to_pydict()
    expected = tickets_model.predict(texts, 0.9).columns()
    assert written["text"] == texts
    assert {name: written[name] for name in expected} == expected


def test_json_values_that_are_not_plain_strings_are_texts_too(tickets_model, tmp_path):
    values = ["my card was charged twice"] * 20 + [
        None,
        404,
        "half \ud83d parcel",
        "caf\u00e9 refund",
    ]
    lines = [json.dumps({"text": value}) for value in values] + ['{"id": 1}']
    (tmp_path / "in.jsonl").write_text("\n".join(lines * 400) + "\n")
    label_shard(tickets_model, Job(), Shard([str(tmp_path / "in.jsonl")], tmp_path / "out.parquet"))

    expected = tickets_model.predict([*values, None] * 400).confidence.tolist()
    assert pq.read_table(tmp_path / "out.parquet")["confidence"].to_pylist() == expected
