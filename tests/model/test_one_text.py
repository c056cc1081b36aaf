import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import textkin

REPLY = "I was charged twice, refund me.\n\nOn 3 May, Help wrote:\n> Reset your password to log in."
ODD = ["", "volcano", "pinned", REPLY, "ﷺ" * 3000, "refund " * 3000, "x" * 16_384, "\0 \ud800"]


@pytest.fixture(scope="module", params=["one label", "several", "calibrated"])
def model(request, tickets):
    texts, labels = tickets
    if request.param == "several":
        labels = [[label, "any"][: row % 3] for row, label in enumerate(labels)]
    model = textkin.train(texts[:300], labels[:300]).update(["pinned"], labels[1:2])
    return model.calibrate(texts[300:], labels[300:]) if request.param == "calibrated" else model


def rows_of(result):
    return list(zip(*result.columns().values(), strict=True))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("precision", [None, 0.8])
def test_texts_get_alone_what_they_get_in_a_batch(model, tickets, precision):
    texts = [*ODD, *tickets[0][280:], *ODD]
    alone = [model.predict([text], precision) for text in texts]
    together = model.predict(texts, precision)
    assert [rows_of(result)[0] for result in alone] == rows_of(together)
    kept = np.concatenate([result._scores.known.measures for result in alone])
    assert np.array_equal(kept, together._scores.known.measures)


@given(st.lists(st.text() | st.text("refund pasword>:\n猫é"), min_size=2, max_size=5))
def test_nothing_is_left_over_from_the_text_before(tickets_model, texts):
    alone = [rows_of(tickets_model.predict([text]))[0] for text in texts]
    assert alone == rows_of(tickets_model.predict(texts))


def test_threads_do_not_share_their_arrays(tickets_model, tickets):
    with ThreadPoolExecutor(6) as pool:
        alone = pool.map(lambda text: rows_of(tickets_model.predict([text]))[0], tickets[0] * 3)
        assert list(alone) == rows_of(tickets_model.predict(tickets[0])) * 3


def test_a_used_model_and_its_results_can_be_pickled(tickets_model):
    result = tickets_model.predict(["refund"])
    assert rows_of(pickle.loads(pickle.dumps(tickets_model)).predict(["refund"])) == rows_of(result)
    assert not pickle.loads(pickle.dumps(result)).drift
