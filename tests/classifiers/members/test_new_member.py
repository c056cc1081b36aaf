"""A member is one class and one line in MEMBERS. These two are added without a change elsewhere."""

import numpy as np
import pytest

import textkin
from textkin.classifiers.logit import Prior
from textkin.classifiers.members import MEMBERS
from textkin.classifiers.members.base import (
    LinearMember,
    LinearWeights,
    Rescorer,
    Rescoring,
    RescoringMember,
)


class TypicalLength(Rescorer):
    """Scores a class by how close a text's length is to that of the class's rows."""

    score_names = ("closeness",)
    explained_as = "length"

    def __init__(self, means):
        self.means = means

    def rescore(self, batch, candidates):
        lengths = np.log1p(batch.counts.terms.row_sums())
        return Rescoring([-np.abs(lengths[:, None] - self.means[candidates])])

    def save(self, archive):
        archive.put(means=self.means)


class Length(RescoringMember):
    name = "length"

    def priors(self, task):
        return {"closeness": Prior(1, 10)}

    def fit(self, rows):
        lengths = np.log1p(rows.task.batch(rows.rows).counts.terms.row_sums())
        sums = np.bincount(rows.targets.columns, lengths, rows.targets.width)
        return TypicalLength((sums / np.maximum(rows.targets.column_sizes(), 1)).astype("f4"))

    def load(self, archive, vocabulary, targets):
        return TypicalLength(archive.array("means", np.float32, targets.width))


class Centroids(LinearMember):
    """Rocchio's classifier: the cosine to each class's summed vectors."""

    name = "centroids"

    def priors(self, task):
        return {"cosine": Prior(5, 5)}

    def fit(self, rows):
        weights = rows.as_weights(rows.class_sums().unit_rows())
        return {"cosine": LinearWeights(weights, scale=5, proposes=True)}


@pytest.fixture
def members():
    usual = list(MEMBERS)
    yield MEMBERS
    MEMBERS[:] = usual


def test_a_rescoring_member_is_stacked_saved_and_explained(members, invent, tmp_path):
    texts, _ = invent(900, signal=0)
    labels = ["short", "long"] * 450
    texts = [" ".join(text.split()[: 4 + 8 * (row % 2)]) for row, text in enumerate(texts)]
    members.append(Length())
    model = textkin.train(texts[:600], labels[:600], method="auto:neighbors=false")
    model.save(tmp_path / "m.kin")
    loaded = textkin.load(tmp_path / "m.kin")
    assert loaded.predict(texts).columns() == model.predict(texts).columns()

    explanations = [loaded.explain(text) for text in texts[600:]]
    asked = [row for row, one in enumerate(explanations) if "length" in one.other]
    assert len(asked) > 10
    for row in asked:
        lead, rival = loaded.predict([texts[600 + row]])._scores.candidates.logits[0]
        assert explanations[row].score == pytest.approx(lead - rival, abs=1e-3)
        is_right = explanations[row].guess == labels[600 + row]
        assert (explanations[row].other["length"] > 0) == is_right

    members.pop()
    with pytest.raises(textkin.ModelFileError, match="needs the member 'length'"):
        textkin.load(tmp_path / "m.kin")


def test_a_linear_member_folds_into_the_table(members, tickets, tmp_path):
    texts, labels = tickets
    members[:] = [Centroids(), *(one for one in members if isinstance(one, RescoringMember))]
    textkin.train(texts[:380], labels[:380]).save(tmp_path / "m.kin")
    del members[0]
    model = textkin.load(tmp_path / "m.kin")
    assert model.evaluate(texts[380:], labels[380:]).accuracy > 0.7
    assert model.explain("I need a refund").words[0].term == "refund"
