"""A comparison's metrics as tables of text, the same for the terminal and the page."""

from collections.abc import Mapping, Sequence
from typing import Any

from textkin.study.compare.comparison import Comparison
from textkin.study.compare.significance import LEVEL
from textkin.study.text_table import TextTable

HEADINGS = {
    "micro_f1": "Micro-F1",
    "macro_f1": "Macro-F1",
    "macro_precision": "Macro-P",
    "macro_recall": "Macro-R",
    "accuracy": "Accuracy",
    "abstained": "Abstained",
    "empty": "Empty",
    "neighbors": "Neighbours",
    "robustness": "Robustness",
    "mean_rank": "Mean rank",
}
_SHOWN_IF_ANY = ("abstained", "empty", "neighbors")
_DROP_ORDER = (
    "Macro-P",
    "Macro-R",
    "Accuracy",
    "SD",
    "Robustness",
    "Empty",
    "Most chosen",
    "Neighbours",
)
_FORMS = {"abstained": ".1%", "empty": ".1%", "neighbors": ".1f", "mean_rank": ".2f"}


def dispensable(metric: str) -> list[str]:
    """The columns that a narrow table can do without, the least important first."""
    return [name for name in _DROP_ORDER if name != HEADINGS[metric]]


def legend(comparison: Comparison) -> str:
    """How to read the tables."""
    metric, protocol = HEADINGS[comparison.scoring.metric], comparison.protocol
    text = f"Protocol: {protocol.describe()}"
    if protocol.group_copies and not protocol.given_split:
        text += ", with copies of a text kept together"
    if any(len(candidate.alternatives) > 1 for candidate in comparison.candidates):
        text += f"; tuned for {metric} on {protocol.inner_folds} inner folds"
    text += (
        ". Precision (P) is the share of a class's answers that are right, and recall (R) is the "
        "share of its rows that are found. An abstention lowers recall and F1, but not precision; "
        "accuracy counts the guess in its place."
    )
    if any(record["p"] is not None for record in comparison.results):
        text += f" p tests {metric} {comparison.scoring.describe()}; * marks p < {LEVEL}."
    return text


def corpus_tables(comparison: Comparison) -> list[TextTable]:
    tables, metric = [], comparison.scoring.metric
    for corpus in comparison.corpora:
        records = [record for record in comparison.results if record["corpus"] == corpus.name]
        names = _name_columns(records)
        columns = names | _metric_columns(records, metric)
        if any(record["p"] is not None for record in records):
            columns["p"] = [_p(record["p"], comparison.scoring.against) for record in records]
        note = f"{corpus.rows:,} rows, {corpus.classes:,} classes"
        note += f", {corpus.skipped:,} skipped" if corpus.skipped else ""
        tables.append(TextTable(corpus.name, note, columns, len(names), _best(records, metric)))
    return tables


def overall_table(comparison: Comparison) -> TextTable | None:
    if len(comparison.corpora) < 2:
        return None
    records, metric = comparison.overall, comparison.scoring.metric
    note = f"means of {len(comparison.corpora)} corpora"
    if test := comparison.friedman:
        note += f"; Friedman's test of {HEADINGS[metric]}: p = {test.p:.2g}"
    names = _name_columns(records)
    columns = names | _metric_columns(records, metric)
    return TextTable("Overall", note, columns, len(names), _best(records, metric))


def success_table(comparison: Comparison) -> TextTable | None:
    rates = comparison.success_rates
    if not rates:
        return None
    columns = {"Corpus": list(rates)}
    for selector in next(iter(rates.values())):
        columns[selector] = [f"{shares[selector]:.1%}" for shares in rates.values()]
    metric = HEADINGS[comparison.scoring.metric]
    note = f"the share of method-and-size trials in which a selector has the best {metric}"
    return TextTable("Success rate", note, columns, 1)


def _name_columns(records: Sequence[Mapping[str, Any]]) -> dict[str, list[str]]:
    columns = {"Method": [record["method"] for record in records]}
    if any(record["terms"] for record in records):
        columns["Select"] = [record["select"] for record in records]
        columns["Terms"] = [record["terms"] or "all" for record in records]
    if any(record.get("tuned") for record in records):
        columns["Most chosen"] = [_tuned(record["method"], record["tuned"]) for record in records]
    return columns


def _tuned(method: str, chosen: str | None) -> str:
    """Only the parameters that were open."""
    fixed = method.replace(" ", "").partition(":")[2].split(",")
    return ",".join(p for p in (chosen or "").partition(":")[2].split(",") if p not in fixed)


def _metric_columns(records: Sequence[Mapping[str, Any]], metric: str) -> dict[str, list[str]]:
    columns = {}
    for name, heading in HEADINGS.items():
        values = [record[name] for record in records if name in record]
        if not values or (name in _SHOWN_IF_ANY and not any(values)):
            continue
        form = _FORMS.get(name, ".3f")
        columns[heading] = [format(v, form) if v or name != "neighbors" else "" for v in values]
        if name == metric and records[0].get("sd") is not None:
            columns["SD"] = [f"{record['sd']:.3f}" for record in records]
    return columns


def _p(p: float | None, reference: str) -> str:
    if p is None:
        return reference
    return ("*" if p < LEVEL else "") + ("<0.001" if p < 0.001 else f"{p:.3f}")


def _best(records: Sequence[Mapping[str, Any]], metric: str) -> int:
    return max(range(len(records)), key=lambda row: records[row][metric])
