"""textkin audit"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from textkin.cli import console, files, options
from textkin.cli.console import counted, percent
from textkin.cli.process import abandonable
from textkin.data.display import listed, name_of, quote, shell_quoted

if TYPE_CHECKING:
    from textkin.study.audit.findings import Audit, Conflict, Overlap, Row, Suspect

_SUSPECTS, _CONFLICTS, _OVERLAPS, _LABELS_OF_A_CONFLICT = 10, 5, 10, 4

Output = Annotated[
    Path | None,
    Option("--output", "-o", metavar="OUT", help="Write a table to correct and give to update."),
]


def audit(
    data: options.Data,
    *,
    output: Output = None,
    columns: options.Columns,
    group: options.Group = None,
    encoder: options.Encoder = None,
    reading: options.Reading,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Find doubtful labels and overlapping classes."""
    import textkin
    from textkin import progress
    from textkin.data.writers.output import output_format, write_rows

    piped = str(output) == "-"
    if not piped:
        output_format(output)
        files.check_outputs([output], data)
    rows = files.read_rows(data, columns.choice(group), reading.options())
    progress.report("Auditing")
    with abandonable():
        found = textkin.audit(
            rows.texts, rows.labels, ids=rows.ids, groups=rows.groups, encoder=encoder, n_jobs=jobs
        )
    console.end_progress()
    if found.unjudged:
        console.notice(f"Too few rows to check: {listed(list(map(str, found.unjudged)))}.")
    if output:
        format = "jsonl" if piped and as_json else None
        write_rows(output, found.columns(), format=format, csv_style=rows.csv_style)
    if piped:
        return
    if as_json:
        console.print_json(found.as_dict())
    else:
        _show(found, output)


def _show(found: "Audit", output: Path | None) -> None:
    skipped = f" Skipped {found.skipped:,} with no text or no label." if found.skipped else ""
    console.say(f"Checked {counted(found.rows, 'row')}.{skipped}")
    _show_suspects(found.suspects)
    _show_conflicts(found.conflicts)
    _show_overlaps(found.overlaps)
    to_correct = bool(found.suspects or found.conflicts)
    if output and not to_correct:
        console.say("", f"Wrote {output}, with no rows to correct.")
    elif output:
        console.say(
            "",
            f"Wrote {output}. Correct its label column and delete the lines that you have not "
            "checked, since every line is pinned. Then run:",
        )
        console.command(f"textkin update MODEL {shell_quoted(output)}")
    elif to_correct:
        console.say("", "Add -o audit.csv for the whole list, to correct and give to update.")


def _heading(title: str, count: int, most: int) -> None:
    shown = f"; the worst {most}" if count > most else ""
    console.say("", f"{title} ({count:,}{shown}):" if count else f"{title}: none found.")


def _show_suspects(suspects: Sequence["Suspect"]) -> None:
    _heading("Labels to check", len(suspects), _SUSPECTS)
    if suspects:
        console.say(
            "The model disagrees with these. Many may be right, and only unusual for their class.",
            indent=2,
        )
    for one in suspects[:_SUSPECTS]:
        console.say(f"{name_of(one.label)} -> {name_of(one.suggested)} (id {one.id})", indent=2)
        console.say(quote(one.text), indent=4)
        evidence = {"Words": one.words, "Similar ids": [other.id for other in one.neighbors]}
        parts = [f"{name}: {listed(items)}." for name, items in evidence.items() if items]
        console.say(" ".join([f"Score {one.score:.2f}.", *parts]), indent=4)


def _show_conflicts(conflicts: Sequence["Conflict"]) -> None:
    _heading("Duplicates whose labels differ", len(conflicts), _CONFLICTS)
    for conflict in conflicts[:_CONFLICTS]:
        by_label: dict[str, list[Row]] = {}
        for row in conflict.rows:
            by_label.setdefault(name_of(row.label), []).append(row)
        copies = "alike" if conflict.exact else "nearly alike"
        console.say(f"{counted(len(conflict.rows), 'row')} {copies}:", indent=2)
        for label, (first, *more) in list(by_label.items())[:_LABELS_OF_A_CONFLICT]:
            others = f" and {len(more):,} more" if more else ""
            console.say(f"{label} (id {first.id}{others}): {quote(first.text)}", indent=4)


def _show_overlaps(overlaps: Sequence["Overlap"]) -> None:
    from textkin.cli.renames import rename_option

    _heading("Classes that overlap", len(overlaps), _OVERLAPS)
    rows = [
        [
            name_of(one.first),
            name_of(one.second),
            f"{one.first_as_second:,}",
            f"{one.second_as_first:,}",
            percent(one.share),
            f"{percent(one.accuracy)} to {percent(one.merged_accuracy)}",
        ]
        for one in overlaps[:_OVERLAPS]
    ]
    if not rows:
        return
    headers = ["A", "B", "A as B", "B as A", "Of both", "Accuracy if merged"]
    console.table(headers, rows, "ll", indent=2)
    console.say("", "If you need not tell a pair apart, merge it:")
    for one in overlaps[:_OVERLAPS]:
        console.command(f"textkin update MODEL {rename_option(*one.merge)}")
