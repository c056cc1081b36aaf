"""Detects the text, label and id columns, and names the flag to use if that is ambiguous."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from textkin.data import names
from textkin.data.batches import Batch, Table
from textkin.data.columns.predicted import STANDARD_COLUMNS, answer_columns
from textkin.data.display import excerpt, listed, shell_quoted
from textkin.data.limits import check_document
from textkin.data.profile import Profile
from textkin.errors import InputError

Sample = Mapping[str, Sequence[str]]

WHOLE_LABELS = "none"
AS_READ = "as read"
"""The `empty_label` to pass on with rows from a file, whose empty labels are already settled."""


@dataclass(frozen=True)
class ColumnChoice:
    """The columns that the user named, each by its name or its position from 1."""

    text: tuple[str, ...] = ()
    label: str | tuple[str, ...] | None = None
    id: str | None = None
    group: str | None = None
    time: str | None = None
    label_separator: str | None = None
    """`WHOLE_LABELS` says that a cell is one label, whatever marks it holds."""
    empty_label: str | None = None
    """What an empty label means: "no-tag" or "skip"."""

    @property
    def labels(self) -> tuple[str, ...]:
        return (self.label,) if isinstance(self.label, str) else self.label or ()

    def named(self) -> list[str]:
        return [name for name in (*self.text, *self.labels, self.id, self.group, self.time) if name]


def texts_of(batch: Batch, text_columns: Sequence[str]) -> list[str]:
    """Each row's text: its non-empty cells in these columns, joined by a newline."""
    columns = [batch.strings(column) for column in text_columns]
    texts = columns[0]
    if len(columns) > 1:
        texts = ["\n".join(filter(None, cells)) for cells in zip(*columns, strict=True)]
    check_document(max(map(len, texts), default=0), f"Column {excerpt(text_columns[0])!r}")
    return texts


def match_column(table: Table, name: str) -> str | None:
    """The column of this name, whatever its case and spacing."""
    if name in table.columns:
        return name
    alike = [column for column in table.columns if names.key_of(column) == names.key_of(name)]
    return alike[0] if len(alike) == 1 else None


def named_column(table: Table, name: str) -> str | None:
    """The column of this name or position, if there is one."""
    if name not in table.columns and name.isdecimal() and 1 <= int(name) <= len(table.columns):
        return table.columns[int(name) - 1]
    return match_column(table, name)


def resolve_column(table: Table, name: str, flag: str) -> str:
    """The column that a flag names."""
    if (column := named_column(table, name)) is not None:
        return column
    if len(nested := [column for column in table.columns if column.endswith(f".{name}")]) == 1:
        return nested[0]
    fix = f"Give {flag} one of these, or a position from 1."
    if table.format == "lines":
        fix = "It was read as plain lines; if it is a table, add --format csv."
    elif not table.has_header:
        fix = f"It seems to have no header: give {flag} a position from 1, or add --header."
    raise InputError(
        f"{table.name} has no column {excerpt(name)!r} (found: {listed(table.columns)}). {fix}"
    )


def columns_named(table: Table, given: Sequence[str], flag: str) -> list[str]:
    """The columns that a repeated flag names. A name stands for every column that has it."""
    columns: list[str] = []
    for name in given:
        column = resolve_column(table, name, flag)
        columns += [column] if name.isdecimal() else table.with_repeats([column])
    return list(dict.fromkeys(columns))


def find_text_columns(
    table: Table,
    choice: ColumnChoice,
    trained_on: Sequence[str] = (),
    *,
    sample: Sample | None = None,
    never: Collection[str] = (),
) -> list[str]:
    """The columns chosen; else those that the model was trained on; else the one that is text."""
    if not table.columns:
        return ["text"]  # An input with no rows and no header.
    if choice.text:
        return columns_named(table, choice.text, "--text")
    hinted = [column for name in trained_on if (column := match_column(table, name))]
    # Made-up names say nothing about what another file holds in the same position.
    hinted = [c for c in hinted if table.has_header or Profile.of(table.sample[c]).is_prose]
    if hinted and len(hinted) == len(trained_on):
        return table.with_repeats(hinted)
    if len(table.columns) == 1:
        return list(table.columns)
    flagged = filter(None, (*choice.labels, choice.id, choice.group))
    taken = {*never, *(named_column(table, name) for name in flagged)}
    free = [column for column in table.distinct_columns if column not in taken]
    found = _text_candidates(free, table.sample if sample is None else sample)
    if len(found) != 1:
        raise ambiguous_column(table, "text", found)
    if len(trained_on) > 1 and hinted:
        table.note(
            f"The model was trained on {listed(list(trained_on))}; "
            f"only {listed(found)} is read from {table.name}."
        )
    return table.with_repeats(found)


def _text_candidates(columns: list[str], sample: Sample) -> list[str]:
    if exact := [column for column in columns if names.key_of(column) == "text"]:
        return exact
    profiles = {column: Profile.of(sample[column]) for column in columns}
    no_rows = not any(sample[column] for column in columns)
    usable = [c for c in columns if not names.is_row_id(c) and (no_rows or profiles[c].is_textual)]
    usable = [c for c in usable if not names.is_named(c, names.LABEL_NAMES)]
    prose = [c for c in usable if profiles[c].is_prose]
    full = [
        c
        for c in usable
        if no_rows or (profiles[c].filled > 0.3 and not profiles[c].is_categorical)
    ]
    bodies = [c for c in full if names.is_named(c, names.BODY_NAMES)]
    titles = [c for c in full if names.is_named(c, names.TITLE_NAMES)]
    # Names of people and places are a few words long too.
    longest = max((profiles[c].words for c in prose), default=0)
    enough = max(4, longest / 2) if bodies else min(4, longest / 2)
    bodies += [c for c in prose if profiles[c].words >= enough]
    named = [c for c in columns if names.is_named(c, names.BODY_NAMES | names.TITLE_NAMES)]
    return [c for c in columns if c in bodies or c in titles] or named or full


def find_label_candidates(
    table: Table, taken: Sequence[str], hint: str | None, sample: Sample
) -> list[str]:
    """The column that the model was trained on; else those that may hold classes."""
    free = [column for column in table.distinct_columns if column not in taken]
    answers = answer_columns(table.columns)
    if not answers >= STANDARD_COLUMNS:  # Otherwise a column of the user's would have been renamed.
        answers.discard(hint or "")
    free = [column for column in free if column not in answers]
    if hint and table.has_header and (hinted := match_column(table, hint)) in free:
        return [str(hinted)]
    found = label_candidates(free, sample)
    if answers and not found:
        raise InputError(
            f"{table.name} holds a model's answers, and no labels. Add a column of true labels; "
            "or if you have corrected the answers, name their column with --label."
        )
    return found


def label_candidates(columns: list[str], sample: Sample) -> list[str]:
    if exact := [column for column in columns if names.key_of(column) in ("label", "labels")]:
        return exact
    profiles = {column: Profile.of(sample[column]) for column in columns}
    filled = [c for c in columns if profiles[c].counts and not names.is_row_id(c)]
    if named := [c for c in filled if names.is_named(c, names.LABEL_NAMES)]:
        return named
    if repeating := [c for c in filled if profiles[c].is_categorical]:
        return repeating
    # Too few rows for a class to repeat.
    full = [c for c in filled if profiles[c].filled > 0.3]
    textual = [c for c in full if profiles[c].is_textual]
    return textual or [c for c in full if len(profiles[c].counts) <= 3]


def find_id_column(table: Table) -> str | None:
    """The column that is named like a row's id, if there is just one."""
    found = [column for column in table.columns if names.is_row_id(column)]
    found = [column for column in found if names.key_of(column) == "id"] or found
    return found[0] if len(found) == 1 else None


def ambiguous_column(table: Table, role: str, found: list[str]) -> InputError:
    if not found:
        fix = f"Name it with --{role}."
        if len(table.columns) == 1:
            fix = "Add one; if it is there, name the delimiter with --delimiter."
        return InputError(
            f"{table.name} has no column that looks like the {role} "
            f"(found: {listed(table.columns)}). {fix}"
        )
    shown = found if table.has_header else [str(table.columns.index(c) + 1) for c in found]
    flags = [f"--{role} {shell_quoted(excerpt(name))}" for name in shown[:4]]
    fix = " or ".join(flags)
    if role == "text":
        fix = f"{flags[-1]}, or join them with {' '.join(flags)}"
    else:
        fix += ". If each holds a label of the row, repeat --label"
    return InputError(
        f"{table.name} has several columns that could be the {role}: {listed(shown)}. "
        f"Choose with {fix}."
    )
