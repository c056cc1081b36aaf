from pathlib import Path

import numpy as np
import pytest

import textkin
from textkin.calibration.shortlists import ShortlistCalibration

HARD = {"classes": 20, "signal": 0.2}


@pytest.fixture(scope="module")
def model(invent):
    return textkin.train(*invent(4000, **HARD))


def test_a_new_row_is_covered_as_often_as_promised():
    needed = np.random.default_rng(0).random((4000, 40), np.float32)
    rules = (ShortlistCalibration(row[1:], row[1:], None).rule(0.9, None) for row in needed)
    covered = [row[0] >= rule.answered for row, rule in zip(needed, rules, strict=True)]
    assert np.mean(covered) == pytest.approx(0.9, abs=3 * (0.09 / 4000) ** 0.5)


@pytest.mark.parametrize("fresh", [False, True])
def test_it_holds_on_the_rows_that_abstain_taken_alone(model, invent, fresh):
    model = model.calibrate(*invent(4000, seed=2, **HARD)) if fresh else model
    rows = invent(6000, seed=1, **HARD)
    overall = model.evaluate(*rows, shortlist=0.9).shortlist
    apart = model.evaluate(*rows, precision=0.9, shortlist=0.9).shortlist
    assert 1000 < apart.abstained_rows < 5000
    assert min(overall.coverage, apart.coverage, apart.abstained_coverage) > 0.9 - 0.02
    assert overall.mean_length < apart.abstained_mean_length < 15


def test_only_an_empty_text_gets_an_empty_list_and_a_pin_gets_its_label(model, invent):
    texts = ["", "volcano", "pinned", *invent(50, seed=1, **HARD)[0]]
    result = model.update(["pinned"], ["class 3"]).predict(texts, 0.9, shortlist=0.9)
    assert (result.shortlist[0], result.shortlist[2]) == ([], ["class 3"])
    assert [classes[0] for classes in result.shortlist[1:]] == result.guess[1:]


def test_too_few_rows_list_every_class_and_say_so(tiny):
    with pytest.warns(UserWarning, match="need 19 calibration rows"):
        assert tiny.predict(["refund"], shortlist=0.95).shortlist == [["billing", "login"]]


def test_too_few_abstentions_fall_back_on_all_rows_and_say_so(invent):
    model = textkin.train(*invent(300, signal=0.9))
    with pytest.warns(UserWarning, match="calibration rows abstain"):
        both = model.predict(invent(20, seed=1)[0], 0.9, shortlist=0.95)
    assert both.shortlist == model.predict(invent(20, seed=1)[0], shortlist=0.95).shortlist


def test_several_labels_and_migrated_models_are_refused_with_the_remedy():
    folder = Path(__file__).parents[1] / "released" / "format-1"
    with pytest.raises(textkin.InputError, match="several labels"):
        textkin.load(folder / "several.kin").predict(["refund"], shortlist=0.9)
    migrated = textkin.load(folder / "calibrated.kin")
    with pytest.raises(textkin.InputError, match="update"):
        migrated.predict(["refund"], shortlist=0.9)
    assert migrated.update().predict(["refund my card"], shortlist=0.9).shortlist[0][0] == "billing"
