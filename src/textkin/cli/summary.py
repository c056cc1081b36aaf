"""What train, calibrate and update say about the model that they wrote."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textkin.cli import console, formatting
from textkin.cli.console import counted, percent
from textkin.cli.files import model_files

if TYPE_CHECKING:
    from textkin.calibration.promise import Promise
    from textkin.model.evaluation import ClassFigures, Evaluation
    from textkin.model.model import Model

_PRECISIONS = (0.9, 0.95, 0.99)
_WEAKEST = 5
_CONTENTS = {
    "model": "all that prediction needs, with no readable text",
    "examples": "holds your texts, for explain and update",
    "report": "figures and the most confident errors, with their texts",
}


def save(model: "Model", path: Path) -> dict[str, Path]:
    """Returns the files that were written, by what they hold."""
    from textkin import progress

    progress.report("Saving")
    model.save(path)
    files = dict(zip(("model", "examples"), model_files(path), strict=False))
    return files if _has_examples(model) else {"model": path}


def _has_examples(model: "Model") -> bool:
    from textkin.errors import ModelFileError

    try:
        return model.examples is not None
    except ModelFileError:
        return False


def show(
    model: "Model",
    headline: str,
    counts: Mapping[str, int],
    files: Mapping[str, Path],
    *,
    as_json: bool,
) -> None:
    if as_json:
        console.notice(*model.notes)
        console.print_json({**counts, **_as_dict(model), "files": dict(files)})
        return
    console.say(headline)
    if model.estimate:
        _show_estimate(model.estimate)
    elif not model.trained.calibration.fresh:
        console.say("There are too few rows to hold any out, so the accuracy is unknown.")
    _show_promises(model)
    console.say("", *model.notes, *(f"Wrote {files[kind]}: {_CONTENTS[kind]}." for kind in files))


def _as_dict(model: "Model") -> dict[str, Any]:
    described, estimate = model.describe(), model.estimate
    names = ("supported", "coverage", "more_labels", "highest_supported")
    return {
        "skipped": model.skipped,
        "classes": len(model.classes),
        "labels": model.classes,
        **{name: described[name] for name in ("method", "encoder", "multilabel", "calibrated_on")},
        "estimate": estimate and estimate.as_dict(),
        "promises": [
            {"precision": promise.precision} | {name: getattr(promise, name) for name in names}
            for promise in map(model.promise, _PRECISIONS)
        ],
        "notes": model.notes,
    }


def _show_estimate(estimate: "Evaluation") -> None:
    console.say("", f"Estimated on {counted(estimate.rows, 'held-out row')}:")
    formatting.show_scores(estimate)
    if weakest := _weakest(estimate):
        console.say()
        formatting.show_classes("Weakest classes", weakest, answers=False)


def _weakest(estimate: "Evaluation") -> list["ClassFigures"]:
    imperfect = [one for one in estimate.per_class if one.rows and one.f1 < 1]
    return sorted(imperfect, key=lambda one: (one.f1, -one.rows))[:_WEAKEST]


def _show_promises(model: "Model") -> None:
    unit = "labels" if model.trained.multilabel else "rows"

    def outcome(promise: "Promise") -> str:
        if promise.supported:
            return f"would answer {percent(promise.coverage)} of {unit}"
        if promise.highest_supported:
            return f"is not supported yet: the most is {promise.highest_supported:.2f}"
        more = promise.more_labels
        return "is not supported yet" + (
            f": it takes at least {more:,} more labels" if more else ""
        )

    console.say("", "Answering only where it is sure:")
    for precision in _PRECISIONS:
        console.say(f"--precision {precision:.2f} {outcome(model.promise(precision))}", indent=2)
