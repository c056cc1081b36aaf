"""A comparison as one HTML page, with robustness box plots and score-against-size curves."""

from os import PathLike

from markupsafe import Markup

from textkin.study.charts import Axis, Point, box_plot, line_chart
from textkin.study.compare import tables
from textkin.study.compare.comparison import Comparison
from textkin.study.compare.tables import HEADINGS
from textkin.study.compare.verdict import verdict
from textkin.study.pages import write_page


def write_comparison(comparison: Comparison, path: str | PathLike[str]) -> None:
    count = len(comparison.corpora)
    curves = [_curves(comparison, corpus) for corpus in range(count)]
    write_page(
        "comparison.html",
        path,
        title=f"Comparison on {comparison.corpora[0].name if count == 1 else f'{count} corpora'}",
        verdict=verdict(comparison),
        legend=tables.legend(comparison),
        overall=tables.overall_table(comparison),
        success=tables.success_table(comparison),
        corpora=list(zip(tables.corpus_tables(comparison), curves, strict=True)),
        boxes=_boxes(comparison),
    )


def _boxes(comparison: Comparison) -> dict[str, Markup]:
    if len(comparison.candidates) < 2 or len(comparison.robustness()) < 2:
        return {}
    names = [each.name for each in comparison.candidates]
    metrics = [comparison.scoring.metric, "macro_f1", "micro_f1"]
    shares = {HEADINGS[metric]: comparison.robustness(metric) for metric in metrics}
    axis = Axis("Share of the best", high=1).spanning(each.min() for each in shares.values())
    return {
        heading: box_plot(dict(zip(names, each.T.tolist(), strict=True)), axis)
        for heading, each in shares.items()
    }


def _curves(comparison: Comparison, corpus: int) -> dict[str, Markup]:
    """A chart for each method with a line for each selector, or one chart if that is plainer.

    Every chart of every corpus has the same axes.
    """
    scored = list(zip(comparison.candidates, comparison.means()[corpus].tolist(), strict=True))
    sizes = sorted({each.selection.size for each, _ in scored if each.selection})
    if len(sizes) < 2:
        return {}
    selectors = {each.select for each, _ in scored}
    charts: dict[str, dict[str, list[Point]]] = {}
    for each, score in scored:
        selector = each.select or "all terms"
        chart, line = (each.method, selector) if len(selectors) > 1 else (selector, each.method)
        places = [each.selection.size] if each.selection else [sizes[0], sizes[-1]]
        charts.setdefault(chart, {}).setdefault(line, []).extend((x, score) for x in places)
    scores = Axis(HEADINGS[comparison.scoring.metric]).spanning(comparison.means().flat)
    axes = Axis("Terms", log=True), scores
    return {
        chart: line_chart({line: sorted(points) for line, points in lines.items()}, *axes)
        for chart, lines in charts.items()
    }
