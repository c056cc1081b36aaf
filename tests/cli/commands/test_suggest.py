import csv
import io

import pytest

import textkin


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


@pytest.fixture
def pool(write_csv, tickets):
    return write_csv("pool.csv", enumerate(tickets[0], 1), ["ticket_id", "body"])


def test_filled_sheets_go_into_train_and_update(cli, pool, write_csv, tickets, tmp_path):
    truth = dict(zip(*tickets, strict=True))

    def filled(sheet):
        assert {row["label"] for row in sheet} == {""}
        rows = [(row | {"label": truth[row["text"]]}).values() for row in sheet]
        return write_csv("sheet.csv", rows, sheet[0])

    first = rows_of(cli("suggest", pool, "-n", 60).out)
    assert [row["picked"] for row in first] == ["random", *["chosen"] * 4] * 12
    assert cli("train", filled(first)).status == 0
    second = rows_of(cli("suggest", pool, "-n", 40, "--model", "model.kin").out)
    assert all(bool(row["suggestion_1"]) == (row["picked"] == "chosen") for row in second)
    assert cli("update", "model.kin", filled(second)).out.startswith("Added 40 rows, not pinned.")
    model = textkin.load(tmp_path / "model.kin")
    assert len(set(model.examples.texts)) == 100
    assert model.trained.calibration.rows == 20
    # The random rows are those that one larger sheet would have drawn: choosing took none.
    drawn = [row["id"] for row in rows_of(cli("suggest", pool).out)[::5]]
    assert [row["id"] for row in (first + second)[::5]] == drawn


def test_ids_that_name_other_texts_in_the_model_get_another_heading(cli, pool, tiny):
    sheet = rows_of(cli("suggest", pool, "-n", 5, "--model", tiny).out)
    assert list(sheet[0])[:3] == ["source_id", "text", "label"]


def test_a_sheet_is_never_written_over_another(cli, pool, snapshot):
    assert cli("suggest", pool, "-n", 5, "-o", "sheet.xlsx").status == 0
    before = snapshot()
    assert "may hold your labels" in cli("suggest", pool, "-o", "sheet.xlsx").error
    assert snapshot() == before
