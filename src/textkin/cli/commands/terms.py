"""textkin terms: the terms that best distinguish each class."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from textkin.cli import console
from textkin.cli.options import SCORE_NAMES, Columns, Jobs, Json, Reading, TextFeatures
from textkin.cli.process import abandonable

if TYPE_CHECKING:
    from textkin.study.class_terms import ClassSummary

_SCORE_HELP = f"{SCORE_NAMES}, with any parameters after a colon."


def terms(
    data: Annotated[str, Argument(metavar="DATA", help="Labelled texts, or a count matrix.")],
    *,
    score: Annotated[str, Option("--score", metavar="SCORE", help=_SCORE_HELP)] = "chi2",
    top: Annotated[int, Option("--top", metavar="N", min=1, help="Terms for each class.")] = 10,
    json: Json = False,
    features: TextFeatures,
    columns: Columns,
    reading: Reading,
    jobs: Jobs = None,
) -> None:
    """List the terms that best distinguish each class."""
    from textkin.study.class_terms import class_terms, parse_score
    from textkin.study.dataset import Dataset

    unit = parse_score(score).count
    dataset = Dataset.read(data, columns.choice(), reading.options(), jobs, **features.keywords())
    console.notice(*dataset.notes)
    if features.sublinear:
        console.notice("Ignored --sublinear: scores are of plain counts.")
    if dataset.skipped:
        console.notice(f"Skipped {console.counted(dataset.skipped, 'row')} with no text or label.")
    with abandonable():
        classes = class_terms(dataset, score, top, jobs)
    if json:
        listed = [c._asdict() | {"terms": [term._asdict() for term in c.terms]} for c in classes]
        console.print_json({"score": score, "count": unit, "classes": listed})
        return
    for summary in classes:
        _show(summary, score)
    console.say(f"Inside and Outside count {unit} in the class and in the others.")


def _show(summary: "ClassSummary", score: str) -> None:
    console.say(f"{summary.label} ({console.counted(summary.rows, 'row')})")
    rows = [
        [t.term, f"{t.score:.4g}", f"{t.inside:,.8g}", f"{t.outside:,.8g}"] for t in summary.terms
    ]
    if rows:
        console.table(["Term", score, "Inside", "Outside"], rows, indent=2)
    else:
        console.say("No term is commoner here than elsewhere.", indent=2)
    console.say()
