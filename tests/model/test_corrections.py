import os

import pytest

import textkin


def test_a_given_text_gets_its_label_and_the_latest_word_wins(tickets_model):
    text = "I was charged twice, please refund the payment"
    once = tickets_model.update([text, "volcano", text], ["app", "nature", "login"])
    result = once.predict([text.upper(), "volcano"], precision=0.9)
    assert (result.prediction, result.confidence.tolist()) == (["login", "nature"], [1, 1])
    assert once.explain(text).pinned
    twice = once.update([text], ["privacy"]).update(["unrelated"], ["app"])
    assert twice.predict([text]).prediction == ["privacy"]
    assert len(twice.examples) == len(tickets_model.examples) + 3
    assert tickets_model.predict([text]).guess == ["billing"]
    assert "promise was recomputed" in twice.notes[-1]


def test_pins_stay_out_of_calibration(tickets):
    texts, labels = tickets
    model = textkin.train(texts[50:], labels[50:])
    model = model.update(texts[:100], [*labels[:50], *["other"] * 50])
    assert not set(model.estimate.examples.texts) & set(texts[:100])
    assert model.trained.calibration.rows <= 380


def test_a_known_id_relabels_its_row_and_that_rows_twins(tiny_rows):
    texts, labels = tiny_rows
    model = textkin.train([*texts, "Refund is late"], [*labels, "billing"])
    updated = model.update([""], ["login"], ids=[2])
    assert updated.examples.labels == ["billing", "login", "login", "login", "login"]
    assert updated.examples.texts == model.examples.texts


def test_an_id_never_overwrites_another_text(tiny):
    with pytest.raises(textkin.InputError, match="belongs to another text"):
        tiny.update(["something else"], ["login"], ids=["1"])
    replaced = tiny.update(["something else"], ["login"], ids=["1"], remove=["1"])
    assert replaced.examples.texts[-1] == "something else"


def test_removing_an_unknown_id_is_refused(tiny):
    with pytest.raises(textkin.InputError, match="no example with the id '9'"):
        tiny.update(remove=[9])


def test_a_removed_row_leaves_no_trace(tiny_rows, tmp_path):
    """The files are the same whatever its text and label were."""
    texts, labels = tiny_rows
    for name, row in (("a", ("my secret pin", "secret")), ("b", ("hello", "login"))):
        textkin.train([*texts, row[0]], [*labels, row[1]]).save(tmp_path / f"with-{name}.kin")
        textkin.load(tmp_path / f"with-{name}.kin").update(remove=[5]).save(
            tmp_path / f"{name}.kin"
        )
    for ending in ".kin", ".examples.parquet":
        assert (tmp_path / f"a{ending}").read_bytes() == (tmp_path / f"b{ending}").read_bytes()


def test_an_update_judges_the_fresh_calibration_rows_again(tickets, tmp_path):
    texts, labels = tickets
    model = textkin.train(texts[:300], labels[:300]).calibrate(texts[300:], labels[300:])
    model.save(tmp_path / "m.kin")
    updated = textkin.load(tmp_path / "m.kin").update(texts[-1:], ["other"])
    assert updated.trained.calibration.fresh
    assert (updated.trained.calibration.rows, updated.describe()["rows"]) == (179, 301)


def test_a_crash_between_the_two_files_loses_nothing(tiny, tmp_path, monkeypatch):
    path, replace = tmp_path / "m.kin", os.replace
    tiny.save(path)

    def crash_at_the_model(draft, target):
        if str(target).endswith(".kin"):
            raise KeyboardInterrupt
        replace(draft, target)

    for text in "volcano", "zebra":
        with monkeypatch.context() as patch:
            patch.setattr(os, "replace", crash_at_the_model)
            with pytest.raises(KeyboardInterrupt):
                textkin.load(path).update([text], ["nature"]).save(path)
    old = textkin.load(path)
    assert old.predict(["refund", "volcano"]).prediction == ["billing", None]
    rebuilt = old.update()
    assert rebuilt.predict(["volcano", "zebra"]).prediction == ["nature", "nature"]
    assert any("cut short" in note for note in rebuilt.notes)


def test_another_models_examples_are_refused(tiny, tickets_model, tmp_path):
    tiny.save(tmp_path / "a.kin")
    tickets_model.save(tmp_path / "b.kin")
    (tmp_path / "b.examples.parquet").replace(tmp_path / "a.examples.parquet")
    with pytest.raises(textkin.ModelFileError, match="another model's"):
        textkin.load(tmp_path / "a.kin").update(["x"], ["y"])


def test_confirming_the_hard_rows_does_not_flatter_the_promise(tickets_model):
    before = tickets_model.estimate
    hard = before.examples.where(~before.right)
    model = tickets_model.update(hard.texts, hard.labels)
    assert model.predict(hard.texts).prediction == hard.labels
    assert model.estimate.accuracy < before.accuracy + 0.03
    assert model.promise(0.95).coverage < 0.85


def test_nor_does_confirming_the_hard_calibration_rows(invent):
    fresh = invent(600, seed=1, signal=0.2)
    model = textkin.train(*invent(600, signal=0.2)).calibrate(*fresh)
    before = model.evaluate(*fresh)
    hard = before.examples.where(~before.right)
    updated = model.update(hard.texts, hard.labels)
    assert updated.predict(hard.texts).prediction == hard.labels
    assert updated.promise(0.95).coverage == model.promise(0.95).coverage < 0.8


def test_giving_the_same_rows_again_keeps_the_promise(tickets, tickets_model):
    assert (
        tickets_model.update(*tickets).promise(0.95).coverage
        == tickets_model.promise(0.95).coverage
    )


def test_a_new_id_cannot_name_two_texts(tiny_rows):
    with pytest.raises(textkin.InputError, match="belongs to another text"):
        textkin.train(*tiny_rows).update(["my bill", "my login"], ["a", "b"], ids=["new", "new"])


@pytest.mark.parametrize("sample", [False, True])
def test_an_update_guesses_as_training_on_the_same_rows_does(invent, sample):
    (texts, labels), (others, _) = invent(800), invent(500, seed=1)
    updated = textkin.train(texts[:10], labels[:10]).update(texts[10:], labels[10:], sample=sample)
    trained = textkin.train(texts, labels)
    assert updated.predict(others).guess == trained.predict(others).guess
    assert updated.promise(0.9).coverage == trained.promise(0.9).coverage * sample
    assert updated.predict(texts[10:]).pinned == [not sample] * 790


def test_a_sample_given_twice_is_taught_once_and_is_set_aside_as_a_sample(tiny, tmp_path):
    rows = ["my card was charged", "locked out"], ["billing", "login"]
    twice = tiny.update(*rows, sample=True).update(*rows, sample=True)
    assert len(twice.examples) == 6
    twice.save(tmp_path / "m.kin")
    with pytest.warns(UserWarning, match="2 labelled rows .* update --sample"):
        tiny.save(tmp_path / "m.kin")


def test_only_rows_picked_at_random_calibrate(invent, tiny):
    (texts, labels), picked = invent(500), ["random", *["chosen"] * 4] * 100
    assert textkin.train(texts, labels, picked=picked).estimate.examples.ids[0][-1] in "16"
    assert textkin.train(texts, labels, picked=picked).trained.calibration.rows == 100
    updated = tiny.update(texts, labels, picked=picked)
    assert updated.trained.calibration.rows == 104
    assert all(updated.predict(texts).pinned)


def test_an_update_says_how_many_examples_it_relabelled(tiny_rows):
    texts, labels = tiny_rows
    model = textkin.train(texts * 3, labels * 3).update([texts[0]], ["login"])
    assert "Relabelled 3 earlier examples." in model.notes
    assert list(model.predict(texts).columns()["pinned"]) == [True, False, False, False]
