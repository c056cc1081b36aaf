"""What a comparison found: each candidate on each corpus, and over all of them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from textkin.errors import InputError
from textkin.kernels.arrays import Doubles
from textkin.study.compare import significance
from textkin.study.compare.candidates import NO_SELECTION, Candidate
from textkin.study.compare.metrics import Metric, Metrics
from textkin.study.compare.splits import Protocol

Test = Literal["corrected", "plain"]
Against = Literal["best", "first"]


@dataclass(frozen=True)
class Scoring:
    """The metric that tunes, ranks and is tested, the test, and what each is tested against."""

    metric: Metric = "macro_f1"
    test: Test = "corrected"
    against: Against = "best"

    def __post_init__(self) -> None:
        for name, kind in {"metric": Metric, "test": Test, "against": Against}.items():
            if (value := getattr(self, name)) not in get_args(kind):
                choices = ", ".join(get_args(kind))
                raise InputError(f"--{name} cannot be {value!r}. Choose from: {choices}.")

    def describe(self) -> str:
        test = "the Nadeau-Bengio t-test with Holm's correction"
        if self.test == "plain":
            test = "Welch's t-test, uncorrected, which finds more differences than there are"
        return f"against the {self.against} candidate, by {test}"


class CorpusResult(NamedTuple):
    name: str
    rows: int
    classes: int
    skipped: int
    test_train_ratio: float
    metrics: Doubles  # Candidates by splits by the fields of `Metrics`.
    chosen: list[list[str]]  # Candidates by splits: the alternative that ran.

    def scores(self, metric: str) -> Doubles:
        """Candidates by splits."""
        return self.metrics[:, :, Metrics._fields.index(metric)]


@dataclass(frozen=True, eq=False)
class Comparison:
    candidates: Sequence[Candidate]
    corpora: Sequence[CorpusResult]
    protocol: Protocol
    scoring: Scoring

    def means(self, metric: str | None = None) -> Doubles:
        """Corpora by candidates."""
        metric = metric or self.scoring.metric
        return np.array([corpus.scores(metric).mean(axis=1) for corpus in self.corpora])

    def robustness(self, metric: str | None = None) -> Doubles:
        """Each score over the best on its corpus; with one corpus, over the best on its split."""
        scores = self.means(metric)
        if len(self.corpora) == 1:
            scores = self.corpora[0].scores(metric or self.scoring.metric).T
        best = scores.max(axis=1, keepdims=True)
        shares: Doubles = np.divide(scores, best, out=np.ones_like(scores), where=best > 0)
        return shares

    def reference(self, corpus: CorpusResult) -> int:
        """The candidate that the others are tested against."""
        means = corpus.scores(self.scoring.metric).mean(axis=1)
        return int(means.argmax()) if self.scoring.against == "best" else 0

    def p_values(self, corpus: CorpusResult) -> list[float | None]:
        """None for the reference itself, and for all where there is only one split."""
        scores, reference = corpus.scores(self.scoring.metric), self.reference(corpus)
        p_values: list[float | None] = [None] * len(scores)
        if min(scores.shape) < 2:
            return p_values
        some, others = np.triu_indices(len(scores), 1)
        wanted = (some == reference) | (others == reference)
        # The best is known only after looking at every pair, so all of them count as tests.
        if self.scoring.against == "first" or self.scoring.test == "plain":
            some, others, wanted = some[wanted], others[wanted], wanted[wanted]
        if self.scoring.test == "plain":
            found = significance.welch_t_test(scores[some], scores[others])
        else:
            ratio = corpus.test_train_ratio
            rows = [(scores[one], scores[others[some == one]]) for one in np.unique(some)]
            tests = [significance.corrected_t_test(*pair, ratio) for pair in rows]
            found = significance.holm(np.concatenate(tests))
        for candidate, p in zip((some + others - reference)[wanted], found[wanted], strict=True):
            p_values[candidate] = float(p)
        return p_values

    @cached_property
    def results(self) -> list[dict[str, Any]]:
        """One flat record for each corpus and candidate, with means over the splits."""
        records = []
        for corpus in self.corpora:
            p_values, reference = self.p_values(corpus), self.reference(corpus)
            scores = corpus.scores(self.scoring.metric)
            for number, candidate in enumerate(self.candidates):
                means = corpus.metrics[number].mean(axis=0).tolist()
                commonest = Counter(corpus.chosen[number]).most_common(1)[0][0]
                records.append(
                    {"corpus": corpus.name, **_identity(candidate)}
                    | dict(zip(Metrics._fields, means, strict=True))
                    | {
                        "sd": float(scores[number].std(ddof=1)) if scores.shape[1] > 1 else None,
                        "reference": number == reference,
                        "p": p_values[number],
                        "tuned": commonest if len(candidate.alternatives) > 1 else None,
                    }
                )
        return records

    @cached_property
    def friedman(self) -> significance.Friedman | None:
        means = self.means()
        return significance.friedman(means) if min(means.shape) > 1 else None

    @cached_property
    def overall(self) -> list[dict[str, Any]]:
        """Each candidate over all corpora, which count equally."""
        columns = {name: self.means(name).mean(axis=0) for name in Metrics._fields}
        columns["robustness"] = self.robustness().mean(axis=0)
        if self.friedman:
            columns["mean_rank"] = self.friedman.mean_ranks
        return [
            _identity(candidate) | {name: float(values[number]) for name, values in columns.items()}
            for number, candidate in enumerate(self.candidates)
        ]

    @cached_property
    def success_rates(self) -> dict[str, dict[str, float]]:
        """By corpus, the share of method-and-size trials that each selector wins.

        This is the measure of Agnihotri et al. (2016). Selectors that tie share the win.
        """
        selectors = list(dict.fromkeys(each.select for each in self.candidates if each.select))
        if len(selectors) < 2:
            return {}
        places = [
            [number for number, each in enumerate(self.candidates) if each.select == selector]
            for selector in selectors
        ]
        scores = self.means()[:, places]  # Corpora by selectors by trials.
        wins = np.isclose(scores, scores.max(axis=1, keepdims=True), rtol=0, atol=1e-12)
        rates = (wins / wins.sum(axis=1, keepdims=True)).mean(axis=2).tolist()
        return {
            corpus.name: dict(zip(selectors, row, strict=True))
            for corpus, row in zip(self.corpora, rates, strict=True)
        }

    def as_dict(self) -> dict[str, Any]:
        by_split = (
            {"splits": dict(zip(Metrics._fields, metrics.T.tolist(), strict=True)) | {"ran": ran}}
            for corpus in self.corpora
            for metrics, ran in zip(corpus.metrics, corpus.chosen, strict=True)
        )
        test = self.friedman
        return {
            "protocol": {"description": self.protocol.describe(), **asdict(self.protocol)},
            **asdict(self.scoring),
            "corpora": [
                {name: getattr(corpus, name) for name in ("name", "rows", "classes", "skipped")}
                for corpus in self.corpora
            ],
            "results": [a | b for a, b in zip(self.results, by_split, strict=True)],
            "overall": self.overall,
            "friedman": test and {"statistic": test.statistic, "p": test.p},
            "success_rates": self.success_rates,
        }


def _identity(candidate: Candidate) -> dict[str, Any]:
    select = candidate.select or NO_SELECTION
    return {"method": candidate.method, "select": select, "terms": candidate.terms}
