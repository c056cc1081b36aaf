from collections import Counter
from itertools import combinations

import pytest

import textkin
from textkin.encoder.embedding import Encoder
from textkin.labeling.outputs import Paths
from textkin.labeling.setup import Setup, open_worker
from textkin.labeling.texts import Texts


@pytest.mark.parametrize("from_a_model", [False, True])
def test_each_text_is_embedded_once_also_across_restarts(
    tiny, topics, tmp_path, monkeypatch, from_a_model
):
    truth = {" ".join(some): name for name in topics for some in combinations(topics[name], 3)}
    setup = Setup(Paths.of(tmp_path / "l.csv"), Texts(list(truth)), ["text"])
    if from_a_model:
        model = textkin.train(["cat", "soup", "rain"], list(topics), encoder=tiny.folder)
        setup = setup._replace(model=model)
    embedded, embed = Counter(), Encoder.embed

    def counting(encoder, texts, n_jobs=None):
        embedded.update(text for text in texts if text in truth)
        return embed(encoder, texts, n_jobs)

    monkeypatch.setattr(Encoder, "embed", counting)
    for encoder in (None if from_a_model else str(tiny.folder), None):
        with open_worker(setup._replace(encoder=encoder)) as worker:
            for _ in range(12):
                item = worker.session.next_item()
                worker.session.decide(item.key, [truth[item.text]], item.picked)
            while worker.job.step():
                pass
            worker.finish()
    assert embedded == Counter(list(truth))
    saved = textkin.load(tmp_path / "l.kin")
    assert saved.predict(["otter", "thunder"]).guess == ["animals", "weather"]
