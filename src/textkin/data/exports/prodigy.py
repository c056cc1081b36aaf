"""Prodigy's db-out: a choice among options, or a verdict on one label."""

from collections import defaultdict
from typing import Any

from textkin.data.batches import Batch, Table
from textkin.data.exports.base import (
    Annotation,
    Export,
    Gap,
    doubting_empty,
    each_record,
    label_names,
)

_TOOL = "Prodigy"
_ANSWERS = ("accept", "reject", "ignore")
_FIELDS = {"answer", "accept", "label", "options", "config", "meta", "spans", "tokens", "versions"}


def read_answers(table: Table, rows: Batch) -> Export | None:
    if "answer" not in rows.columns or {"label", "accept"}.isdisjoint(rows.columns):
        return None
    answers = list(filter(None, rows.strings("answer")))
    if 2 * sum(answer in _ANSWERS for answer in answers) <= len(answers):
        return None
    own = [c for c in rows.columns if c.startswith("_") or c.partition(".")[0] in _FIELDS]
    # Either name reads the same labels, since one file may hold tasks of both kinds.
    return Export(_TOOL, ["label", "accept"], lambda _: _labels(table, rows), own)


def _labels(table: Table, rows: Batch) -> list[Annotation]:
    cells = map(rows.cells, ["accept", "options", "config.choice_style"])
    choices = each_record(table, _TOOL, _choice, rows.strings("answer"), *cells)
    if "multiple" not in rows.cells("config.choice_style"):
        choices = doubting_empty(choices)
    pairs = zip(rows.cells("accept"), choices, _verdicts(rows), strict=True)
    return [verdict if accept is None else choice for accept, choice, verdict in pairs]


def _choice(answer: str, accept: Any, options: Any, style: Any) -> Annotation:
    if answer and answer not in _ANSWERS:
        raise ValueError("its answer is not accept, reject or ignore")
    if answer != "accept" or accept is None or (not accept and style == "single"):
        return Gap.UNLABELLED
    # An option's id is its label, unless it is a mere number.
    numbered = {one["id"]: one.get("text") for one in options or () if type(one["id"]) is int}
    return [numbered.get(id) or name for name, id in zip(label_names(accept), accept, strict=True)]


def _verdicts(rows: Batch) -> list[Annotation]:
    """Each text gets its accepted labels. It has no tag only if every label was rejected."""
    texts = rows.strings(next((c for c in ("text", "html") if c in rows.columns), "_input_hash"))
    keys = [text or row for row, text in enumerate(texts)]
    verdicts: dict[Any, dict[str, set[str]]] = defaultdict(dict)
    for key, label, answer in zip(keys, *map(rows.strings, ["label", "answer"]), strict=True):
        if label and answer in ("accept", "reject"):
            verdicts[key].setdefault(label, set()).add(answer)
    label_count = len(set(filter(None, rows.strings("label"))))

    def combined(answers: dict[str, set[str]]) -> Annotation:
        if any(len(given) > 1 for given in answers.values()):
            return Gap.DISPUTED
        accepted = [label for label, given in answers.items() if "accept" in given]
        return accepted if accepted or len(answers) == label_count else Gap.UNLABELLED

    labels = {key: combined(answers) for key, answers in verdicts.items()}
    return [labels.get(key, Gap.UNLABELLED) for key in keys]
