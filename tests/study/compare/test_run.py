import numpy as np
import pytest
from sklearn.metrics import f1_score

import textkin
from textkin import progress
from textkin.errors import InputError
from textkin.study.compare.candidates import grid
from textkin.study.compare.comparison import Scoring
from textkin.study.compare.run import compare
from textkin.study.compare.splits import Protocol, Splitter
from textkin.study.compare.trials import Vectors, choose_columns
from textkin.study.dataset import Dataset

METHODS = ["knn", "weighted-knn", "nwknn", "tknn:beta=4", "medoid", "svm", "nb"]


@pytest.fixture(scope="module")
def dataset(tickets):
    return Dataset.of_texts("tickets", *tickets)


def trained_on(split, tickets, **options):
    """What `train` makes of a split's test rows, given its training rows alone."""
    texts, labels = (np.array(column, object) for column in tickets)
    rows = np.sort(split.training)
    return textkin.train(texts[rows], labels[rows], **options).predict(texts[split.held_out])


@pytest.mark.parametrize(
    ("select", "terms", "text_options"),
    [
        (None, None, {}),
        (None, None, {"ngrams": "1-2", "min_df": 3, "sublinear": True}),
        ("ambiguity", 300, {}),  # Most of its scores are ties.
        ("trl", 150, {"ngrams": "1-2", "stop_words": "english"}),
        ("ssng+chi2", "900,400", {"ngrams": "1-3", "min_df": 1, "within_sentences": True}),
    ],
)
def test_decisions_are_those_of_train_on_the_same_rows(tickets, select, terms, text_options):
    dataset = Dataset.of_texts("tickets", *tickets, **text_options)
    split = Splitter(dataset, Protocol()).outer()[0]
    selection = grid(["svm"], [select or "none"], [terms] if terms else [])[0].selection
    columns = choose_columns(dataset, split, [selection])[selection]
    for method, made in Vectors.of(dataset, split, columns).decide(METHODS).items():
        result = trained_on(
            split, tickets, method=method, select=select, terms=terms, **text_options
        )
        ours = [dataset.classes[w] if d else None for w, d in zip(*made[:2], strict=True)]
        assert ours == result.prediction, method


@pytest.mark.parametrize("method", ["auto", "svm"])
def test_a_given_split_scores_as_train_does(tickets, method):
    order = np.random.default_rng(0).permutation(len(tickets[0]))
    texts, labels = ([column[row] for row in order] for column in tickets)
    dataset = Dataset.of_texts("tickets", texts, labels, first_test=350)
    found = compare([dataset], grid([method]), Protocol(given_split=True)).results[0]
    result = textkin.train(texts[:350], labels[:350], method=method).predict(texts[350:])
    predicted = [label or "" for label in result.prediction]
    expected = f1_score(labels[350:], predicted, labels=dataset.classes, average="macro")
    assert found["macro_f1"] == pytest.approx(expected)
    assert found["p"] is found["sd"] is None


def test_selection_on_random_labels_scores_chance():
    generator = np.random.default_rng(0)
    counts, labels = generator.random((300, 8000)) < 0.02, generator.permutation(300) % 2
    candidates = grid(["svm", "nb", "knn:n_neighbors=1..9"], ["chi2", "trl", "ssng+chi2"], [300])

    def accuracies(matrix):
        dataset = Dataset.of_counts("noise", matrix, labels)
        return compare([dataset], candidates, Protocol(inner_folds=3)).means("accuracy")

    assert abs(accuracies(counts) - 0.5).max() < 0.09
    leaked = textkin.term_scores(counts, labels).argsort()[-300:]
    assert accuracies(counts[:, leaked]).min() > 0.7


def test_tuning_takes_the_best_alternative_on_the_training_rows_alone(dataset):
    (tuned,) = candidates = grid(["knn:n_neighbors=1|4|15|40"], ["ig"], [400])
    protocol = Protocol(folds=3, inner_folds=3)
    found = compare([dataset], candidates, protocol, Scoring("accuracy")).corpora[0]
    splitter = Splitter(dataset, protocol)

    def accuracy(fold, spec):
        columns = choose_columns(dataset, fold, [tuned.selection])[tuned.selection]
        made = Vectors.of(dataset, fold, columns).decide([spec])[spec]
        return np.mean(made.winners == dataset.targets.columns[fold.held_out])

    for number, split in enumerate(splitter.outer()):
        inner = splitter.inner(split)
        assert sorted(np.concatenate([fold.held_out for fold in inner])) == sorted(split.training)
        best = max(tuned.alternatives, key=lambda spec: sum(accuracy(f, spec) for f in inner))
        assert found.chosen[0][number] == best
        assert found.scores("accuracy")[0, number] == accuracy(split, best)


def test_results_do_not_depend_on_threads_or_on_the_other_candidates(dataset):
    candidates = grid([*METHODS, "knn:n_neighbors=3|300"], ["none", "ig"], [50, 200])
    protocol = Protocol(folds=3, repeats=2, inner_folds=3)
    one, three = (compare([dataset], candidates, protocol, n_jobs=n) for n in (1, 3))
    assert one.as_dict() == three.as_dict()
    for place in (1, 9, 13, 23):
        alone = compare([dataset], [candidates[place]], protocol)
        assert (alone.corpora[0].metrics[0] == one.corpora[0].metrics[place]).all()


def test_progress_counts_splits_from_none_to_all(dataset):
    steps = []
    with progress.watching(lambda stage, done, total: steps.append((done, total))):
        compare([dataset], grid(["nb"]), Protocol(repeats=4))
    assert list(dict.fromkeys(steps)) == [(done, 20) for done in range(21)]


def test_a_tiny_selection_leaves_rows_empty_and_they_abstain(dataset):
    few, every = compare([dataset], grid(["svm"], ["chi2", "none"], [3])).results
    assert few["abstained"] == pytest.approx(few["empty"])
    assert few["empty"] > 0.7 > 0.01 > every["empty"]


def test_repeating_every_row_raises_no_score_unless_copies_are_split(tickets, dataset):
    doubled = Dataset.of_texts("doubled", tickets[0] * 2, tickets[1] * 2)
    nearest = grid(["knn:n_neighbors=1"])
    plain, grouped = compare([dataset, doubled], nearest).means().ravel()
    assert grouped < plain + 0.03
    assert compare([doubled], nearest, Protocol(group_copies=False)).means() > plain + 0.2


def test_a_matrix_with_no_term_in_common_abstains_throughout():
    dataset = Dataset.of_counts("apart", np.eye(6), list("aaabbb"), min_df=2)
    found = compare([dataset], grid(METHODS, ["none", "ssng+chi2"]), Protocol(folds=3))
    assert (found.means("abstained") == 1).all()
    assert (found.robustness() == 1).all()


def test_unsuited_corpora_are_refused(dataset):
    with pytest.raises(InputError, match="needs texts"):
        compare([Dataset.of_counts("m", np.eye(6), list("aaabbb"))], grid(["auto"]))
    with pytest.raises(InputError, match="several labels"):
        compare([Dataset.of_texts("m", ["a", "b"], [["x", "y"], ["x"]])], grid(["svm"]))
    with pytest.raises(InputError, match="same name"):
        compare([dataset, dataset], grid(["svm"]))


def test_nwknn_gains_four_points_by_tans_protocol(corpora):
    candidates = grid(["knn:n_neighbors=30", "nwknn:exponent=3"], ["ig"], [10_000])
    protocol = Protocol(folds=3, group_copies=False)
    knn, nwknn = compare([Dataset.read(corpora / "reuters-tan55")], candidates, protocol).means()[0]
    assert nwknn - knn >= 0.04
