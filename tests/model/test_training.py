import numpy as np
import pyarrow.parquet as pq
import pytest

import textkin
from textkin.classifiers.settings import METHODS


def saved_bytes(model, path):
    model.without_examples().save(path)
    return path.read_bytes()


def test_the_default_beats_each_single_method_on_the_example(tickets, tickets_model):
    assert tickets_model.estimate.accuracy > 0.8
    for method in METHODS.keys() - {"auto"}:
        accuracy = textkin.train(*tickets, method=method).estimate.accuracy
        assert 0.4 < accuracy < tickets_model.estimate.accuracy


@pytest.mark.parametrize(
    "labels", [["NA", "None", "007", "1.10", "1.1", "A / b", "a / B "], [3, 1]]
)
def test_labels_come_back_exactly(labels, tmp_path):
    texts = [f"word{number}x" * 2 for number in range(len(labels))]
    textkin.train(texts, labels).save(tmp_path / "m.kin")
    model = textkin.load(tmp_path / "m.kin")
    assert model.predict(texts).guess == model.examples.labels == labels


def test_rows_with_no_text_or_no_label_are_skipped_and_counted(tiny_rows):
    texts, labels = tiny_rows
    model = textkin.train([*texts, "", None, "x", "y"], [*labels, "a", "b", float("nan"), ""])
    assert (model.skipped, sorted(model.classes)) == (4, ["billing", "login"])


@pytest.mark.parametrize(
    ("texts", "labels", "options", "message"),
    [
        (["a", "b"], ["x", "x"], {}, "only one class"),
        ([], [], {}, "No row has both"),
        (["a", "b"], ["x"], {}, "2 texts and 1 labels"),
        (["a", "b"], ["x", 1], {}, "several types"),
        (["a", "b"], ["x", "y"], {"ids": [1, 1]}, "more than one row"),
        (["a", "b"], ["x", "y"], {"method": "forest"}, "no method 'forest'"),
        (["a", "b"], ["x", "y"], {"method": "knn:k=3"}, "n_neighbors"),
        (["a", "b"], ["x", "y"], {"method": "svm:C=0"}, "above 0"),
        (["a", "b"], ["x", "y"], {"ngrams": "3-1"}, "out of range"),
        (["a", "b"], ["x", "y"], {"groups": ["g", "g"]}, "more groups"),
        (["a", "b"], ["x", "y\ud83d"], {}, "half a character"),
        (["a", "b"], ["x", "y"], {"times": ["soon", "later"]}, "not a time"),
        (["a", "b"], [["x"], ["y"]], {"method": "knn"}, "one label a row"),
        (["a", "b"], ["x", "y"], {"min_df": 3}, "No term is left"),
        (["a"] * 5001, range(5001), {}, "limit is 5,000"),
    ],
)
def test_bad_input_is_refused_with_its_cause(texts, labels, options, message):
    with pytest.raises(textkin.InputError, match=message):
        textkin.train(texts, labels, **options)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("texts", [["a", "a"], ["!", "?"], ["\0", "\0\0"], ["a b", "\ud800"]])
def test_hopeless_rows_still_give_a_sound_model(method, texts, tmp_path):
    textkin.train(texts, ["x", "y"], method=method).save(tmp_path / "m.kin")
    model = textkin.load(tmp_path / "m.kin")
    confidence = model.predict([*texts, "other"]).confidence
    assert ((confidence >= 0) & (confidence <= 1)).all()
    assert model.explain(texts[0]).guess in ("x", "y")


def test_a_class_of_one_row_is_learnt_and_said_to_be_beyond_evaluation(invent):
    texts, labels = invent(20, classes=2)
    model = textkin.train([*texts, "volcano zebra"], [*labels, "rare"])
    assert model.predict(["volcano zebra"]).guess == ["rare"]
    assert "cannot be evaluated: 'rare'" in model.notes[0]


def test_the_order_of_rows_and_the_names_of_labels_change_nothing(tickets):
    (texts, labels), others = (column[:400] for column in tickets), tickets[0][400:]
    expected = textkin.train(texts, labels).predict(others)
    rows = sorted(zip([label[::-1] for label in labels], texts, strict=True))
    result = textkin.train([text for _, text in rows], [label for label, _ in rows]).predict(others)
    assert [guess[::-1] for guess in result.guess] == expected.guess
    assert np.array_equal(result.confidence, expected.confidence)


@pytest.mark.parametrize("method", ["auto", "svm", "medoid"])
def test_any_thread_count_gives_the_same_file(invent, method, tmp_path):
    rows = invent(4000)
    one, three = (textkin.train(*rows, method=method, n_jobs=n_jobs) for n_jobs in (1, 3))
    assert saved_bytes(one, tmp_path / "1.kin") == saved_bytes(three, tmp_path / "3.kin")


@pytest.mark.parametrize("ending", ["", " thanks"])
def test_copies_of_every_row_do_not_raise_the_estimate(tickets, tickets_model, ending):
    texts, labels = tickets
    model = textkin.train(texts + [text + ending for text in texts], labels * 2)
    assert model.estimate.accuracy < tickets_model.estimate.accuracy + 0.025


def test_a_template_with_changing_numbers_does_not_raise_the_estimate(tickets, tickets_model):
    replies = [f"I am out of the office, ref {7 * number}" for number in range(1500)]
    model = textkin.train(tickets[0] + replies, tickets[1] + ["away"] * len(replies))
    assert model.estimate.accuracy < tickets_model.estimate.accuracy + 0.025


@pytest.mark.parametrize("options", [{}, {"method": "nb", "select": "chi2", "terms": 100}])
def test_random_labels_score_chance(invent, options):
    model = textkin.train(*invent(600, classes=2, signal=0), **options)
    assert model.estimate.accuracy == pytest.approx(0.5, abs=0.07)
    assert not model.promise(0.9).supported


def test_groups_keep_a_customers_own_words_out_of_the_estimate(invent):
    fillers, _ = invent(400, signal=0)
    customers = [row % 80 for row in range(400)]
    signatures, labels = invent(80, seed=1, classes=2, signal=0, first_word=1200)
    texts = [f"{text} {signatures[c]}" for text, c in zip(fillers, customers, strict=True)]
    labels = [labels[customer] for customer in customers]
    assert textkin.train(texts, labels).estimate.accuracy > 0.85
    assert textkin.train(texts, labels, groups=customers).estimate.accuracy < 0.7


def test_with_times_only_the_latest_rows_are_held_out(invent):
    model = textkin.train(*invent(200), times=range(200, 0, -1))
    assert {int(name) for name in model.estimate.examples.ids} <= set(range(1, 51))
    assert model.estimate.rows > 40


def test_with_times_and_groups_the_latest_rows_are_judged_by_other_groups(invent):
    groups = [row % 20 for row in range(200)]
    model = textkin.train(*invent(200), times=range(200, 0, -1), groups=groups)
    assert {int(name) for name in model.estimate.examples.ids} <= set(range(1, 51))
    assert model.estimate.rows > 40


def test_a_selection_says_how_many_rows_it_leaves_empty(tiny_rows):
    model = textkin.train(*tiny_rows, method="svm", select="chi2", terms=1)
    assert "leave 2 rows empty" in model.notes[-1]
    assert model.predict(tiny_rows[0]).reason.count("nothing known") == 2


def test_training_writes_no_file(tiny_rows, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    textkin.train(*tiny_rows)
    assert not list(tmp_path.iterdir())


def test_a_real_corpus_is_learnt_and_the_promise_holds_on_it(corpora):
    train, test = (
        pq.read_table(corpora / f"banking77/{part}.parquet") for part in ("train", "test")
    )
    figures = textkin.train(train["text"], train["label"]).evaluate(*test.columns, precision=0.95)
    assert figures.accuracy > 0.915
    assert figures.precision > 0.942
    assert figures.coverage > 0.88
