"""What train, calibrate and update say about the model that they wrote."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from textkin.cli import console, formatting
from textkin.cli.files import model_files

if TYPE_CHECKING:
    from textkin.model.model import Model
    from textkin.study.report.findings import Findings, ModelFindings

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
    from textkin.study.report.findings import ModelFindings

    findings = ModelFindings(model)
    if as_json:
        console.notice(*findings.warnings)
        made = {"skipped": model.skipped, "notes": findings.warnings, "files": dict(files)}
        console.print_json({**counts, **findings.as_dict(), **made})
        return
    console.say(headline)
    if model.estimate:
        show_estimate(findings)
        _show_weakest(findings)
    elif not model.trained.calibration.fresh:
        console.say("There are too few rows to hold any out, so the accuracy is unknown.")
    show_offers(findings)
    written = (f"Wrote {files[kind]}: {_CONTENTS[kind]}." for kind in files)
    console.say("", *findings.warnings, *written)


def show_estimate(findings: "ModelFindings") -> None:
    if findings.scorecard:
        formatting.show_figures(findings.heading, findings.scores)


def show_offers(findings: "Findings") -> None:
    for heading, offers in findings.offers.items():
        console.say("", f"{heading}:")
        console.say(*(f"{offer.option} {offer.outcome}" for offer in offers), indent=2)


def _show_weakest(findings: "ModelFindings") -> None:
    classes = findings.scorecard.per_class if findings.scorecard else []
    if imperfect := [one for one in classes if one.rows and one.f1 < 1]:
        weakest = sorted(imperfect, key=lambda one: (one.f1, -one.rows))[:_WEAKEST]
        console.say()
        formatting.show_classes("Weakest classes", weakest)
