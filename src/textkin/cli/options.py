"""The options that commands share, each declared once.

A parameter annotated with one of the dataclasses here stands for all of its fields:

    def terms(data: Data, *, columns: Columns, reading: Reading, jobs: Jobs = None) -> None: ...
"""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from textkin.batch.paths import expand
from textkin.data.batches import ReadOptions
from textkin.data.columns.choice import ColumnChoice
from textkin.data.formats import FORMATS

# For help texts. They are spelled out because importing `METHODS` or `SCORES` would load Numba.
METHOD_NAMES = "auto, knn, weighted-knn, nwknn, tknn, medoid, svm or nb"
SCORE_NAMES = "df, mi, ig, gain-ratio, chi2, odds-ratio, bns, gini, ambiguity, dfs, trl or ssng"


def value_option(flag: str, metavar: str, help: str) -> Any:
    return Option(flag, metavar=metavar, help=help)


def expand_patterns(sources: list[str] | None) -> list[str] | None:
    """Windows leaves this to each program. Elsewhere, it serves patterns in quotes."""
    return sources and [match for source in sources for match in expand([source])]


def data_argument(help: str) -> Any:
    return Argument(metavar="DATA", help=help, callback=expand_patterns)


Data = Annotated[
    list[str], data_argument("Files or folders of labelled texts; - is standard input.")
]
ModelPath = Annotated[Path, Argument(metavar="MODEL", help="A .kin file that train wrote.")]

Text = Annotated[
    list[str] | None,
    value_option("--text", "COL", "The text column: a name, or a position from 1. Repeat to join."),
]
Label = Annotated[str | None, value_option("--label", "COL", "The label column.")]
Id = Annotated[str | None, value_option("--id", "COL", "The column of row ids.")]
LabelSeparator = Annotated[
    str | None,
    value_option("--label-separator", "SEP", "Separates several labels in one cell; or none."),
]
Labels = Annotated[
    list[str] | None,
    value_option("--label", "COL", "The label column. Repeat for a column for each label."),
]
EmptyLabel = Annotated[
    Literal["no-tag", "skip"] | None,
    value_option(
        "--empty-label", "no-tag|skip", "Whether an empty label means no tag, or unlabelled."
    ),
]
Group = Annotated[
    str | None, value_option("--group", "COL", "Hold out together the rows that share this value.")
]
Encoding = Annotated[
    str | None, value_option("--encoding", "NAME", "The data's encoding. Default: detected.")
]

OutputModel = Annotated[
    Path | None,
    Option("--output", "-o", metavar="MODEL", help="Write the new model here, not in place."),
]
Jobs = Annotated[int | None, value_option("--jobs", "N", "Threads to use. Default: every core.")]
Json = Annotated[bool, Option("--json", help="Print the results as JSON.")]
Report = Annotated[Path | None, value_option("--report", "F.html", "Also write a page of figures.")]
Precision = Annotated[
    float | None,
    value_option(
        "--precision", "P", "Answer only where this precision is supported, such as 0.95."
    ),
]
Shortlist = Annotated[
    float | None,
    Option("--shortlist", metavar="P", help="List classes that hold the right one this often."),
]
PerClass = Annotated[bool, Option("--per-class", help="Promise the precision for each class.")]
Encoder = Annotated[
    str | None,
    value_option(
        "--encoder", "NAME", "Also use a sentence encoder: a Hugging Face name or a folder."
    ),
]
MovedEncoder = Annotated[
    str | None,
    value_option("--encoder", "NAME", "Where the model's encoder is now, if it has moved."),
]


@dataclass(frozen=True)
class Columns:
    text: Text = None
    label: Labels = None
    id: Id = None
    label_separator: LabelSeparator = None
    empty_label: EmptyLabel = None

    def choice(self, group: str | None = None, time: str | None = None) -> ColumnChoice:
        text, label = tuple(self.text or ()), tuple(self.label or ()) or None
        return ColumnChoice(
            text, label, self.id, group, time, self.label_separator, self.empty_label
        )


@dataclass(frozen=True)
class Reading:
    encoding: Encoding = None
    sheet: Annotated[str | None, value_option("--sheet", "NAME", "The sheet of a workbook.")] = None
    header: Annotated[
        bool | None,
        Option("--header/--no-header", help="Whether row 1 names the columns. Default: detected."),
    ] = None
    delimiter: Annotated[
        str | None, value_option("--delimiter", "CHAR", "The cell separator. Default: detected.")
    ] = None
    format: Annotated[
        str | None,
        value_option("--format", "NAME", f"One of {', '.join(FORMATS)}."),
    ] = None

    def options(self) -> ReadOptions:
        return ReadOptions(**asdict(self))


@dataclass(frozen=True)
class TextFeatures:
    """The options that turn a text into terms."""

    ngrams: Annotated[
        str | None, value_option("--ngrams", "A-B", "The lengths of word n-grams, such as 1-3.")
    ] = None
    min_df: Annotated[
        int | None, value_option("--min-df", "N", "Drop terms that are in fewer than N texts.")
    ] = None
    stop_words: Annotated[
        str | None,
        value_option("--stop-words", "LIST", "Words to drop: english, or a file of words."),
    ] = None
    drop_links: Annotated[bool, Option("--drop-links", help="Drop web addresses.")] = False
    within_sentences: Annotated[
        bool, Option("--within-sentences", help="Let no n-gram cross a sentence's end.")
    ] = False
    sublinear: Annotated[
        bool, Option("--sublinear", help="Count terms as 1 + log(tf), as auto always does.")
    ] = False

    def keywords(self) -> dict[str, Any]:
        """As `textkin.train` takes them."""
        if self.stop_words in (None, "english"):
            return asdict(self)
        from textkin.data.readers.source import Source

        return asdict(self) | {"stop_words": Source(str(self.stop_words)).document().split()}
