from collections import Counter
from pathlib import Path
from shutil import copytree

import pytest

import textkin

RELEASED = Path(__file__).parents[2] / "released" / "format-1"


def test_it_repeats_what_train_said_without_the_examples(cli, tickets_csv, tickets):
    trained, out = cli("train", tickets_csv, "--json").json, cli("train", tickets_csv).out
    Path("model.examples.parquet").unlink()
    told, shown = cli("info", "model.kin", "--json").json, cli("info", "model.kin").out
    for name in ("rows", "classes", "labels", "promises"):
        assert told[name] == trained[name]
    for name in ("rows", "accuracy", "accuracy_interval", "macro_f1", "macro_f1_interval"):
        assert told["estimate"][name] == trained["estimate"][name]
    for kept, whole in zip(*(one["estimate"]["per_class"] for one in (told, trained)), strict=True):
        assert kept.items() <= whole.items()
    assert {one["label"]: one["rows"] for one in told["class_sizes"]} == Counter(tickets[1])
    assert (told["format"], told["model"]) == (2, Path("model.kin").read_bytes()[12:18].hex())
    assert told["model"] in shown
    assert "Cannot read the examples" in shown
    figures = [line for line in out.splitlines() if "interval" in line or "--precision" in line]
    assert len(figures) == 5
    assert set(figures) < set(shown.splitlines())


def test_it_follows_corrections_and_calibration(cli, tickets_csv, write_csv):
    cli("train", tickets_csv, "--ngrams", 1, "--drop-links")
    updated = cli("update", "model.kin", write_csv("t.csv", [("sue you", "legal")]), "--json").json
    cli("calibrate", "model.kin", tickets_csv.with_name("fresh-tickets.csv"))
    told = cli("info", "model.kin", "--json").json
    assert (told["pinned"], told["calibrated_on"], told["calibration_rows"]) == (
        1,
        "fresh rows",
        120,
    )
    assert told["class_sizes"][-1] == {"label": "legal", "rows": 1, "pinned": 1}
    assert told["estimate"]["accuracy"] == updated["estimate"]["accuracy"]
    assert "--ngrams 1-1 --drop-links" in cli("info", "model.kin").out


def test_an_undefined_figure_stays_undefined_in_the_file(tickets, tmp_path):
    texts, labels = tickets
    model = textkin.train(texts, ["rare" if n % 160 == 0 else one for n, one in enumerate(labels)])
    assert model.scorecard.per_class[-1][:3] == ("rare", 3, None)
    model.without_examples().save(tmp_path / "m.kin")
    assert textkin.load(tmp_path / "m.kin").scorecard == model.scorecard


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*.kin")), ids=lambda path: path.stem)
def test_a_released_model_shows_its_format_and_what_update_would_add(cli, path):
    assert cli("info", path, "--json").json["format"] == 1
    out = cli("info", path).out
    assert "held-out figures" in out
    assert "folding" in out
    assert "textkin update" in out.splitlines()[-1]


def test_update_adds_what_a_released_model_lacks(cli):
    copytree(RELEASED, "old")
    cli("update", "old/auto.kin")
    told = cli("info", "old/auto.kin", "--json").json
    assert (told["format"], told["lacks"]) == (2, [])
    assert told["estimate"]["rows"] > 0


def test_a_damaged_model_is_refused(cli, tiny):
    Path(tiny).write_bytes(Path(tiny).read_bytes()[:-1])
    assert "damaged" in cli("info", tiny).error
