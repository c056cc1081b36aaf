import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import textkin


def test_an_empty_text_abstains_and_the_batch_goes_on(tiny):
    result = tiny.predict(["", "  ", None, float("nan"), "refund"])
    assert result.prediction == [None] * 4 + ["billing"]
    assert result.reason == ["empty"] * 4 + [None]
    assert result.confidence[:4].tolist() == [0] * 4


def test_no_texts_give_no_answers(tiny):
    result = tiny.predict([])
    assert (result.guess, result.drift) == ([], False)


@pytest.mark.parametrize("text", ["volcano zebra", "volcano zebra?", "refrigerator", "???"])
def test_a_text_with_no_evidence_gets_the_commonest_class_and_abstains(tiny_rows, text):
    texts, labels = tiny_rows
    result = textkin.train([*texts, "locked out?"], [*labels, "login"]).predict([text])
    assert (result.guess, result.prediction) == (["login"], [None])
    assert (result.reason, result.confidence.tolist()) == (["nothing known"], [0])


def test_a_misspelt_word_is_evidence(tiny):
    assert tiny.predict(["pasword", "refudn"]).prediction == ["login", "billing"]


def test_one_known_word_among_many_unknown_earns_little_confidence(tiny, tickets_model):
    text = "refund volcano zebra glacier nebula quartz walrus tundra oboe"
    assert tiny.predict([text]).confidence[0] < 0.5
    assert tickets_model.predict([text]).confidence[0] < 0.5


def test_a_huge_text_is_read_to_its_end(tiny):
    result = tiny.predict(["refund " * 10_000, "zzz " * 2_500_000 + "password"])
    assert result.guess == ["billing", "login"]
    assert ((result.confidence > 0) & (result.confidence <= 1)).all()


@pytest.mark.parametrize("form", ["refund\r\nlate", "REFUND LATE", "ｒｅｆｕｎｄ late"])
def test_other_forms_of_a_text_score_the_same(tickets_model, form):
    confidence = tickets_model.predict([form, "refund late"]).confidence
    assert confidence[0] == confidence[1]


def test_scripts_without_spaces_work_by_default():
    assert textkin.train(["猫", "狗"], ["a", "b"]).predict(["我的猫", "狗"]).prediction == [
        "a",
        "b",
    ]


def test_short_words_symbols_and_emoji_can_be_learnt():
    words = ["C++", "C#", "C", "R", "not", "bill", "system", "😀", "😡"]
    model = textkin.train([f"about {word} here" for word in words], words)
    assert model.predict(words).prediction == words


@pytest.mark.parametrize("method", ["auto", "svm", "nb", "nwknn", "medoid"])
def test_a_text_scores_the_same_alone_and_among_others(tickets, method):
    texts, labels = tickets
    model = textkin.train(texts[:380], labels[:380], method=method)
    together = model.predict(texts[380:] * 30, n_jobs=2)
    alone = [model.predict([text]) for text in texts[380:]]
    assert together.guess == [result.guess[0] for result in alone] * 30
    assert together.confidence.tolist() == [result.confidence[0] for result in alone] * 30


def test_a_walking_rule_abstains_where_it_cannot_decide(tiny_rows):
    result = textkin.train(*tiny_rows, method="tknn:beta=2").predict(["refund", "expired"])
    assert (result.guess, result.reason) == (["billing", "login"], [None, "too close to call"])


@pytest.mark.parametrize("texts", ["refund", pd.DataFrame({"a": ["x"], "b": ["y"]})])
def test_one_string_or_a_table_is_refused(tiny, texts):
    with pytest.raises(textkin.InputError, match="texts must be"):
        tiny.predict(texts)


def confidence_of(model, texts):
    return model.predict(texts, n_jobs=2).confidence.tolist()


def test_threads_forks_and_pickles_give_the_same_answers(tickets, tickets_model):
    texts = tickets[0] * 5
    expected = confidence_of(tickets_model, texts)
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(confidence_of, [tickets_model] * 12, [texts] * 12)) == [expected] * 12
    assert confidence_of(pickle.loads(pickle.dumps(tickets_model)), texts) == expected
    if "fork" in multiprocessing.get_all_start_methods():
        context = multiprocessing.get_context("fork")
        answers = context.SimpleQueue()
        child = context.Process(target=lambda: answers.put(confidence_of(tickets_model, texts)))
        child.start()
        assert answers.get() == expected
        child.join()


def test_loading_and_predicting_import_nothing_heavy(tiny, tmp_path):
    tiny.save(tmp_path / "m.kin")
    script = (
        "import sys, textkin; textkin.load(sys.argv[1]).predict(['refund'], 0.5);"
        "print({'sklearn', 'pandas', 'pyarrow', 'huggingface_hub'} & set(sys.modules))"
    )
    ended = subprocess.run([sys.executable, "-c", script, tmp_path / "m.kin"], capture_output=True)
    assert ended.stdout.strip() == b"set()"
