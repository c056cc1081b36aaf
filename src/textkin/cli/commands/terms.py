"""textkin terms: the terms that best mark each class."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from textkin.cli import console
from textkin.cli.options import Columns, Jobs, Json, Reading, Wording
from textkin.cli.process import abandonable

if TYPE_CHECKING:
    from textkin.study.compare.class_terms import MarkedClass

_SCORE_HELP = (
    "df, mi, ig, gain-ratio, chi2, odds-ratio, bns, gini, ambiguity, dfs, trl or ssng, "
    "with any parameters after a colon."
)


def terms(
    data: Annotated[str, Argument(metavar="DATA", help="Labelled texts, or a count matrix.")],
    *,
    score: Annotated[str, Option("--score", metavar="SCORE", help=_SCORE_HELP)] = "chi2",
    top: Annotated[int, Option("--top", metavar="N", min=1, help="Terms for each class.")] = 10,
    json: Json = False,
    wording: Wording,
    columns: Columns,
    reading: Reading,
    jobs: Jobs = None,
) -> None:
    """List the terms that best mark each class."""
    from textkin.study.compare.class_terms import class_terms, parse_score
    from textkin.study.compare.dataset import Dataset

    unit = parse_score(score).count
    dataset = Dataset.read(data, columns.choice(), reading.options(), jobs, **wording.keywords())
    console.notice(*dataset.notes)
    if wording.sublinear:
        console.notice("Ignored --sublinear: scores are of plain counts.")
    if dataset.skipped:
        console.notice(f"Skipped {console.counted(dataset.skipped, 'row')} with no text or label.")
    with abandonable():
        classes = class_terms(dataset, score, top, jobs)
    if json:
        listed = [c._asdict() | {"terms": [term._asdict() for term in c.terms]} for c in classes]
        console.print_json({"score": score, "count": unit, "classes": listed})
        return
    for marked in classes:
        _show(marked, score)
    console.say(f"Inside and Outside count {unit} in the class and in the others.")


def _show(marked: "MarkedClass", score: str) -> None:
    console.say(f"{marked.label} ({console.counted(marked.rows, 'row')})")
    rows = [
        [t.term, f"{t.score:.4g}", f"{t.inside:,.8g}", f"{t.outside:,.8g}"] for t in marked.terms
    ]
    if rows:
        console.table(["Term", score, "Inside", "Outside"], rows, indent=2)
    else:
        console.say("No term is commoner here than elsewhere.", indent=2)
    console.say()
