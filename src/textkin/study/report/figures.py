"""An evaluation's headline figures in words, the same for the terminal and the page."""

from collections import Counter
from typing import NamedTuple

from textkin.data.display import counted, percent
from textkin.model.evaluation import Evaluation
from textkin.model.scorecard import Scorecard


class Figure(NamedTuple):
    name: str
    value: str
    note: str = ""


def accuracy_name(multilabel: bool) -> str:
    return "All labels right" if multilabel else "Accuracy"


def of_guesses(card: Scorecard, multilabel: bool) -> list[Figure]:
    def interval(bounds: tuple[float, float]) -> str:
        return f"95% interval {percent(bounds[0])} to {percent(bounds[1])}"

    figures = [
        Figure(accuracy_name(multilabel), percent(card.accuracy), interval(card.accuracy_interval)),
        Figure("Macro-F1", percent(card.macro_f1), interval(card.macro_f1_interval)),
    ]
    return figures + [Figure("Micro-F1", percent(card.micro_f1))] * multilabel


def of_answers(evaluation: Evaluation) -> list[Figure]:
    answered = counted(evaluation.result.reason.count(None), "row")
    unit = "assigned labels" if evaluation.examples.multilabel else "answers"
    right = "undefined" if evaluation.precision is None else f"of the {unit} are right"
    return [
        Figure("Coverage", percent(evaluation.coverage), f"{answered} answered"),
        Figure("Precision", percent(evaluation.precision), right),
    ]


def of_other_rows(evaluation: Evaluation) -> list[Figure]:
    """Those that the model did not answer by itself."""
    reasons = Counter(filter(None, evaluation.result.reason)).most_common()
    groups = [("Pinned", "answered by a correction", evaluation.pinned)]
    groups += [("Abstained", reason, rows) for reason, rows in reasons]
    return [
        Figure(name, percent(rows / evaluation.rows), f"{counted(rows, 'row')}: {cause}")
        for name, cause, rows in groups
        if rows
    ]


def of_no_tag(evaluation: Evaluation) -> list[Figure]:
    if not (found := evaluation.no_tag):
        return []
    rows, answers = counted(found.rows, "row"), counted(found.answered, "answer")
    return [
        Figure("Recall", percent(found.recall), f"of {rows} with no tag are guessed so"),
        Figure("Precision", percent(found.answered_precision), f'of {answers} "no tag" are right'),
    ]


def of_shortlists(evaluation: Evaluation) -> list[Figure]:
    if not (found := evaluation.shortlist):
        return []
    overall = _of_lists(found.rows, "", found.mean_length, found.coverage)
    length, coverage = found.abstained_mean_length, found.abstained_coverage
    return overall + _of_lists(found.abstained_rows, ", if abstained", length, coverage)


def _of_lists(rows: int, which: str, length: float | None, coverage: float | None) -> list[Figure]:
    if not rows:
        return []
    return [
        Figure(f"Mean length{which}", f"{length:.2f}", f"classes, on {counted(rows, 'row')}"),
        Figure(f"Right class listed{which}", percent(coverage), "of those rows"),
    ]
