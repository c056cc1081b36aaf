import csv
from contextlib import contextmanager
from itertools import islice

import pytest

import textkin
from textkin.calibration.promise import RISK, fewest_rows
from textkin.labeling import curve, learner
from textkin.labeling.outputs import Paths
from textkin.labeling.promise_tests import schedule
from textkin.labeling.setup import Setup, open_worker
from textkin.labeling.texts import Texts


@pytest.fixture
def start(tmp_path, invent):
    """A worker with no thread, and a function that labels truthfully and lets it take a step."""

    @contextmanager
    def opened(signal=0.9, **options):
        texts, labels = invent(600, signal=signal)
        truth = dict(zip(texts, labels, strict=True))
        setup = Setup(Paths.of(tmp_path / "l.csv"), Texts(texts), ["text"], precision=0.8)
        with open_worker(setup._replace(**options)) as worker:

            def label(count, random_only=False):
                for _ in range(count):
                    item = worker.session.next_item(random_only)
                    worker.session.decide(item.key, [truth[item.text]], item.picked)
                worker.job.step()
                return worker.job.progress()

            yield worker, label

    return opened


@pytest.mark.parametrize("precision", [0.5, 0.8, 0.95, 0.999])
def test_all_tests_together_keep_to_one_risk_and_each_can_pass(precision):
    tests = list(islice(schedule(precision), 60))
    assert 0.99 * RISK < sum(test.risk for test in tests) <= RISK
    assert all(test.random_rows >= fewest_rows(precision, test.risk) for test in tests)


def test_the_saved_model_promises_just_what_the_page_says(start, tmp_path):
    with start() as (worker, label):
        label(100)
        before = label(4, random_only=True)
        assert not before.supported
        assert "next test is at 25 random rows; you have 24" in before.outlook
        assert worker.job._model.promise(0.8).supported  # A test at any count would have passed.
        assert not textkin.load(tmp_path / "l.kin").promise(0.8).supported
        passed, saved = label(1, random_only=True), (tmp_path / "l.kin").read_bytes()
        assert passed.supported
        assert label(20).promise == passed.promise
        assert passed.promise in worker.finish()
    model = textkin.load(tmp_path / "l.kin")
    assert f"about {model.promise(0.8).coverage:.0%} of rows" in passed.promise
    assert model.trained.calibration.risk == next(schedule(0.8)).risk
    with start(precision=None) as (worker, label):
        assert worker.job.progress().promise == label(0).promise == passed.promise
    assert (tmp_path / "l.kin").read_bytes() == saved


def test_a_promise_goes_with_its_labels_and_a_failed_test_gets_no_second_try(start, tmp_path):
    with start() as (worker, label):
        assert label(121).supported
        session = worker.session
        for one in [one for one in session.log if one.calibrates][:8]:
            session.decide(one.key, ["mistaken"], one.picked)
        assert not label(0).supported
        assert not textkin.load(tmp_path / "l.kin").promise(0.8).supported
        for _ in range(8):
            session.undo(session.log[-1].number)
    with start() as (worker, label):
        assert "at 25 random rows did not pass" in label(0).outlook
        assert label(13, random_only=True).supported
    assert sorted(path.suffix for path in tmp_path.iterdir()) == [".db", ".kin", ".parquet"]


def test_chosen_rows_get_the_models_suggestions_and_the_curve_outlives_a_restart(start):
    with start(signal=0.3) as (worker, label):
        shown = [label(50).curve for _ in range(3)][-1]
        label(1)
        item = worker.session.next_item()
        assert item.suggestions[0][0] == worker.job._model.predict([item.text]).guess[0]
    assert [(point.labels, point.rows) for point in shown] == [(50, 10), (100, 20), (150, 30)]
    assert all(low <= one <= high for p in shown for one, low, high in (p.accuracy, p.answered))
    with start(signal=0.3) as (worker, _):
        assert worker.job.progress().curve == shown


def test_a_curve_is_flat_when_more_labels_stop_helping():
    def points(accuracy_of):
        return [curve.Point(n, n // 5, [accuracy_of(n)], []) for n in range(50, 601, 50)]

    assert curve.is_flat(points(lambda labels: min(labels / 200, 0.9)))
    assert not curve.is_flat(points(lambda labels: labels / 1000))


def test_a_table_that_was_edited_is_kept(start, tmp_path):
    with start() as (worker, label):
        label(3)
        worker.finish()
        (tmp_path / "l.csv").write_text("my own work")
        label(1)
        with pytest.warns(UserWarning, match="l-edited-1.csv"):
            worker.finish()
    assert (tmp_path / "l-edited-1.csv").read_text() == "my own work"
    with (tmp_path / "l.csv").open(encoding="utf-8-sig") as file:
        assert len(list(csv.DictReader(file))) == 4


def test_labels_extend_an_existing_model_whose_classes_are_numbers(start, invent, tmp_path):
    base = textkin.train(invent(40, seed=1)[0], [7, 8] * 20)
    with start(model=base, precision=None) as (worker, _):
        item = worker.session.next_item()
        worker.session.decide(item.key, ["8"], item.picked)
        worker.finish()
    examples = textkin.load(tmp_path / "l.kin").examples
    assert (len(examples), examples.labels[-1]) == (41, 8)


def test_a_review_shows_just_what_the_model_hands_over(start, invent, tmp_path):
    model, texts = textkin.train(*invent(800, seed=1)), invent(600, signal=0.3)[0]
    answers = model.predict(texts, 0.9).prediction
    with start(signal=0.3, model=model, precision=0.9) as (worker, label):
        while worker.job.step():
            pass
        label(worker.session.left)
        assert worker.session.next_item() is None
        table = worker.session.table()
        assert "textkin update" in worker.finish()[-1]
    assert table["text"] == [text for text, one in zip(texts, answers, strict=True) if one is None]
    assert set(table["picked"]) == {"chosen"}
    assert not (tmp_path / "l.kin").exists()


def test_a_failure_in_training_is_shown_and_costs_no_label(start, monkeypatch, tmp_path):
    def fail(*_, **__):
        worker._stopping.set()
        raise MemoryError

    monkeypatch.setattr(learner, "train", fail)
    with start() as (worker, _):
        for name in "ab":
            item = worker.session.next_item()
            worker.session.decide(item.key, [name], item.picked)
        worker._run()
        assert "MemoryError" in worker.problem
    assert len((tmp_path / "l.csv").read_text().splitlines()) == 3
