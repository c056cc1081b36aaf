"""Accuracy, and how textkin's compares with the best peer's. None of it uses textkin's metrics."""

import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from benchmarks.corpora import MEANS_RULE, Corpus
from benchmarks.report import Report

SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Score:
    """Which labelled rows a system got right, and its macro-F1 on them in percent."""

    right: list[bool]
    macro_f1: float

    @classmethod
    def of(cls, labels: Sequence[str | None], guesses: Iterable[str]) -> "Score":
        from sklearn.metrics import f1_score

        pairs = [pair for pair in zip(labels, guesses, strict=True) if pair[0] is not None]
        macro_f1 = f1_score(*zip(*pairs, strict=True), average="macro", zero_division=0)
        return cls([bool(label == guess) for label, guess in pairs], 100 * float(macro_f1))

    @property
    def errors(self) -> int:
        return self.right.count(False)

    @property
    def accuracy(self) -> float:
        return 100 * statistics.fmean(self.right)


@dataclass(frozen=True)
class PeerComparison:
    """textkin against the most accurate peer on one corpus."""

    peer: str
    error_ratio: float
    p_value: float
    macro_f1_gain: float

    @classmethod
    def of(cls, ours: Score, peers: Mapping[str, Score]) -> "PeerComparison":
        name = min(peers, key=lambda name: peers[name].errors)
        return cls(
            name,
            # Half an error stands in for none, which a geometric mean cannot take.
            error_ratio=max(ours.errors, 0.5) / max(peers[name].errors, 0.5),
            p_value=mcnemar(ours, peers[name]),
            macro_f1_gain=ours.macro_f1 - max(peer.macro_f1 for peer in peers.values()),
        )


def mcnemar(first: Score, second: Score) -> float:
    """The two-sided p-value of McNemar's exact test."""
    from scipy.stats import binomtest

    discordant = [one for one, other in zip(first.right, second.right, strict=True) if one != other]
    return float(binomtest(sum(discordant), len(discordant)).pvalue) if discordant else 1.0


def report_comparisons(comparisons: Mapping[Corpus, PeerComparison], report: Report) -> None:
    report.table(
        "Errors against the best peer",
        "The best peer has the fewest test errors on that corpus; p is McNemar's exact test "
        f"against it. The macro-F1 gain is over the highest macro-F1 of any peer. {MEANS_RULE}",
    )
    for corpus, comparison in comparisons.items():
        report.row(
            {
                "Corpus": corpus.name,
                "Best peer": comparison.peer,
                "Fewer errors %": 100 * (1 - comparison.error_ratio),
                "p": comparison.p_value,
                "Macro-F1 gain": comparison.macro_f1_gain,
            }
        )
    if counted := [comparison for corpus, comparison in comparisons.items() if corpus.in_means]:
        _report_means(counted, report)


def _report_means(comparisons: Sequence[PeerComparison], report: Report) -> None:
    ratio = statistics.geometric_mean(comparison.error_ratio for comparison in comparisons)
    clear = [comparison for comparison in comparisons if comparison.p_value < SIGNIFICANCE]
    report.table("Errors over all corpora", f"Significant means p under {SIGNIFICANCE}.")
    report.row(
        {
            "Corpora": len(comparisons),
            "Fewer errors %, geometric mean": 100 * (1 - ratio),
            "Significantly better on": sum(comparison.error_ratio < 1 for comparison in clear),
            "Significantly worse on": sum(comparison.error_ratio > 1 for comparison in clear),
            "Mean macro-F1 gain": statistics.fmean(
                comparison.macro_f1_gain for comparison in comparisons
            ),
        }
    )
