"""textkin compare: methods, selectors and sizes, side by side on the same splits."""

from collections import Counter
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from textkin.cli import console, formatting
from textkin.cli.files import check_outputs
from textkin.cli.options import (
    Columns,
    Jobs,
    Json,
    Reading,
    Report,
    TextFeatures,
    data_argument,
    value_option,
)
from textkin.cli.process import abandonable
from textkin.errors import InputError

if TYPE_CHECKING:
    from textkin.study.compare.comparison import Comparison


@dataclass(frozen=True)
class GridOptions:
    method: Annotated[
        list[str] | None,
        value_option(
            "--method",
            "M",
            "A method; repeatable. Values such as knn:n_neighbors=2..20 or 'svm:C=0.1|1' are "
            "tuned on inner folds. Default: all but auto.",
        ),
    ] = None
    select: Annotated[
        list[str] | None,
        value_option(
            "--select", "SCORE[+SCORE]", "A term selector, or none for all terms; repeatable."
        ),
    ] = None
    terms: Annotated[
        list[str] | None, value_option("--terms", "K[,S]", "How many terms to keep; repeatable.")
    ] = None


@dataclass(frozen=True)
class SplitOptions:
    folds: Annotated[int | None, value_option("--folds", "N", "Stratified folds. Default: 5.")] = (
        None
    )
    test_share: Annotated[
        float | None,
        value_option("--test-share", "F", "Use random splits that test on this share."),
    ] = None
    given_split: Annotated[
        bool, Option("--given-split", help="Use a folder's own train and test parts.")
    ] = False
    repeats: Annotated[
        int | None,
        value_option("--repeats", "N", "Rounds of folds (default 1) or splits (default 10)."),
    ] = None
    inner_folds: Annotated[int, value_option("--inner-folds", "N", "Folds for tuning.")] = 5
    group_copies: Annotated[
        bool,
        Option("--group-copies/--split-copies", help="Keep copies of a text on one side."),
    ] = True
    seed: Annotated[int, value_option("--seed", "N", "Chooses the splits.")] = 0


@dataclass(frozen=True)
class ScoringOptions:
    metric: Annotated[
        str,
        value_option(
            "--metric",
            "NAME",
            "What is tuned, ranked and tested: macro_f1, micro_f1, accuracy, macro_precision or "
            "macro_recall.",
        ),
    ] = "macro_f1"
    test: Annotated[
        str, value_option("--test", "NAME", "corrected (Nadeau-Bengio and Holm), or plain (Welch).")
    ] = "corrected"
    against: Annotated[
        str,
        value_option("--against", "WHICH", "Test each candidate against the best, or the first."),
    ] = "best"


def compare(
    data: Annotated[
        list[str],
        data_argument(
            "Corpora: labelled files, count matrices, or folders with train.parquet and "
            "test.parquet.",
        ),
    ],
    *,
    grid: GridOptions,
    split_options: SplitOptions,
    scoring_options: ScoringOptions,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="OUT", help="Also write the means, as a table."),
    ] = None,
    report: Report = None,
    json: Json = False,
    features: TextFeatures,
    columns: Columns,
    reading: Reading,
    jobs: Jobs = None,
) -> None:
    """Compare methods, term selectors and sizes across corpora."""
    from textkin.data.writers.output import output_format, write_rows
    from textkin.study.compare import candidates
    from textkin.study.compare.comparison import Scoring
    from textkin.study.compare.run import compare as run
    from textkin.study.compare.splits import Protocol
    from textkin.study.compare.verdict import verdict
    from textkin.study.dataset import Dataset, files_of, name_of

    methods = grid.method or candidates.DEFAULT_METHODS
    wanted = candidates.grid(methods, grid.select or (), grid.terms or ())
    protocol, scoring = Protocol(**asdict(split_options)), Scoring(**asdict(scoring_options))
    sources = list(dict.fromkeys(data))
    piped = str(output) == "-"
    if piped and json:
        raise InputError("-o - and --json both write to standard output. Drop one.")
    output_format(output)
    check_outputs(
        [None if piped else output, report],
        [file for source in sources for file in files_of(source)],
    )
    names, datasets, keywords = Counter(map(name_of, sources)), [], features.keywords()
    for source in sources:
        dataset = Dataset.read(source, columns.choice(), reading.options(), jobs, **keywords)
        datasets.append(dataset if names[dataset.name] == 1 else replace(dataset, name=source))
        console.notice(*dataset.notes)
    with abandonable():
        comparison = run(datasets, wanted, protocol, scoring, jobs)
    try:
        if output:
            records = comparison.results
            write_rows(output, {name: [each[name] for each in records] for name in records[0]})
        if report:
            from textkin.study.compare.page import write_comparison

            write_comparison(comparison, report)
    finally:  # A file that cannot be written must not cost the results.
        if json:
            console.print_json({"verdict": verdict(comparison)} | comparison.as_dict())
        elif not piped:
            _show(comparison)
            console.say("", verdict(comparison))


def _show(comparison: "Comparison") -> None:
    from textkin.study.compare import tables

    hidden: dict[str, None] = {}
    summaries = tables.overall_table(comparison), tables.success_table(comparison)
    for whole in filter(None, [*tables.corpus_tables(comparison), *summaries]):
        table = whole.within(console.width(), tables.dispensable(comparison.scoring.metric))
        hidden |= dict.fromkeys(name for name in whole.columns if name not in table.columns)
        formatting.show_table(table)
        console.say()
    console.say(tables.legend(comparison))
    if hidden:
        console.say(
            f"Left out to fit the terminal: {', '.join(hidden)}. Use -o or --report for all."
        )
