"""Labels many inputs into a folder, one output for each, and resumes where a run stopped."""

import filecmp
import hashlib
import os
import warnings
from collections import Counter
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import ExitStack, closing, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path

from textkin import __version__, progress
from textkin.batch.paths import refuse_overwrites
from textkin.batch.record import Record, identity, open_record
from textkin.batch.shard import Job, Shard, Tally, label_shard
from textkin.data.display import listed
from textkin.data.writers.atomic import clear_drafts
from textkin.data.writers.output import output_name
from textkin.errors import InputError, TextkinError
from textkin.model.model import Model

Outcomes = Generator[tuple[Shard, Tally | BaseException], None, None]
Runner = Callable[[Model, Job, Sequence[Shard], int | None], Outcomes]
"""Runs `label_shard` on each shard, here or elsewhere, and yields each as it ends."""


@dataclass
class Summary:
    tally: Tally = field(default_factory=Tally)
    written: int = 0
    skipped: int = 0
    failures: list[str] = field(default_factory=list)

    def fail(self, source: str, error: BaseException) -> None:
        cause = str(error) if isinstance(error, TextkinError) else repr(error)
        self.failures.append(cause if source in cause else f"{source}: {cause}")


def run_here(model: Model, job: Job, shards: Sequence[Shard], n_jobs: int | None) -> Outcomes:
    for done, shard in enumerate(shards):
        progress.report("Labelling files", done, len(shards))
        outcome: Tally | Exception
        try:
            with progress.watching(None) if len(shards) > 1 else nullcontext():
                outcome = label_shard(model, job, shard, n_jobs)
        except Exception as error:  # Whatever is wrong with one shard, the others go on.
            outcome = error
        yield shard, outcome


def recipe_of(model_path: Path, job: Job) -> str:
    """A digest of all that an output depends on, other than its input."""
    digest = hashlib.sha256()
    with suppress(OSError), model_path.open("rb") as file:  # Loading says why it cannot be read.
        digest = hashlib.file_digest(file, "sha256")
    digest.update(ascii((__version__, job)).encode())
    return digest.hexdigest()[:32]


def label_folder(
    model: Model,
    job: Job,
    inputs: Sequence[str],
    folder: Path,
    recipe: str,
    protected: Sequence[Path] = (),
    runner: Runner = run_here,
    n_jobs: int | None = None,
) -> Summary:
    """No output replaces an input, a `protected` file, another's output or a person's edits."""
    summary = Summary()
    with open_record(folder, recipe) as record, ExitStack() as afterwards:
        pending = [source for source in inputs if not record.is_finished(source)]
        summary.skipped = len(inputs) - len(pending)
        _notice_edits(record, sorted(set(inputs).difference(pending)))
        identities = {source: identity(source) for source in pending}
        earlier = record.outputs()
        outputs = _place(_names(model, job, pending, summary), folder, earlier, summary)
        every_output = [*outputs.values(), *earlier.values()]
        refuse_overwrites(every_output, [*inputs, *protected])
        for parent in {output.parent for output in outputs.values()}:
            with suppress(OSError):  # Writing says why it could not be made.
                parent.mkdir(parents=True, exist_ok=True)
        _clear_leftovers(every_output)
        afterwards.callback(_clear_leftovers, every_output)  # Those of workers that died.
        shards = [Shard([source], _target(record, source, outputs[source])) for source in outputs]
        with closing(runner(model, job, shards, n_jobs)) as outcomes:
            for shard, outcome in outcomes:
                source = shard.inputs[0]
                if isinstance(outcome, BaseException):
                    summary.fail(source, outcome)
                    continue
                if shard.output != outputs[source] and not _matches_its_trial(outputs[source]):
                    fault = f"{outputs[source]} is not textkin's own output, or was changed since."
                    summary.fail(source, InputError(f"{fault} Move it, or use another folder."))
                    continue
                record.add(source, identities[source], outputs[source])
                summary.tally.add(outcome)
                summary.written += 1
    return summary


def _names(model: Model, job: Job, inputs: Sequence[str], summary: Summary) -> dict[str, str]:
    """The file name of each input's output, which depends on what the input turns out to be."""
    names = {}
    for done, source in enumerate(inputs):
        progress.report("Opening files", done, len(inputs))
        try:
            if source == "-" or (os.path.exists(source) and identity(source) is None):
                raise InputError("A pipe cannot go to a folder. Give -o a file name for it.")
            names[source] = output_name(source, job.open(source, model))
        except Exception as error:
            summary.fail(source, error)
    return names


def _notice_edits(record: Record, finished: Sequence[str]) -> None:
    written = record.outputs()
    outputs = {source: written[os.path.abspath(source)] for source in finished}
    if edited := [
        str(out) for source, out in outputs.items() if not record.is_untouched(source, out)
    ]:
        warnings.warn(
            f"Kept what was changed since textkin wrote it: {listed(edited)}. "
            "Delete such a file to have its input labelled again.",
            stacklevel=3,
        )


def _target(record: Record, source: str, output: Path) -> Path:
    """A file that the record cannot vouch for is never replaced, only compared with a trial.

    If they match, it is the output of a run that was killed before it could record it.
    """
    is_free = not output.is_file() or not output.stat().st_size
    return output if is_free or record.is_untouched(source, output) else _trial(output)


def _trial(output: Path) -> Path:
    return output.with_name(f".trial.{output.name}")


def _matches_its_trial(output: Path) -> bool:
    try:
        return filecmp.cmp(output, _trial(output), shallow=False)
    finally:
        _trial(output).unlink()


def _clear_leftovers(outputs: Sequence[Path]) -> None:
    trials = list(map(_trial, outputs))
    clear_drafts([*outputs, *trials])
    for trial in trials:
        with suppress(OSError):
            trial.unlink()


def _place(
    names: Mapping[str, str], folder: Path, earlier: Mapping[str, Path], summary: Summary
) -> dict[str, Path]:
    """Outputs lie side by side; where names clash, in subfolders like those of the inputs."""
    parents = {source: Path(os.path.abspath(source)).parent for source in names}
    clash = max(Counter(map(str.casefold, names.values())).values(), default=0) > 1
    shared = len(Path(os.path.commonpath(list(parents.values()))).parts) if clash else None
    taken = {str(output).casefold() for output in earlier.values()}  # Some disks ignore case.
    outputs = {}
    for source, name in names.items():
        parts, own = parents[source].parts, earlier.get(os.path.abspath(source))
        places = (folder.joinpath(*parts[cut:], name) for cut in range(shared or len(parts), 0, -1))
        free = (place for place in places if str(place).casefold() not in taken)
        if output := own if own and own.name == name else next(free, None):
            outputs[source] = output
            taken.add(str(output).casefold())
        else:
            summary.fail(source, InputError(f"{name} is another input's output. Rename one."))
    return outputs
