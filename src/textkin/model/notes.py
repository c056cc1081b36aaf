"""What a user should know after training, updating or calibrating."""

from collections.abc import Collection, Mapping

from textkin.classifiers.label_modes import Label
from textkin.model.examples import Examples
from textkin.model.hints import MOST_POOLED, Hints
from textkin.model.trained import Trained
from textkin.model.training import Training

LEFT_THE_POOL = (
    "Some of these rows were in the pool. A model cannot be judged on texts that it learnt from, "
    "so it was trained again without them."
)


def on_training(training: Training, hints: Hints) -> list[str]:
    notes = _on_hints(training, hints)
    if (replies := training.trained.scorer.replies) and replies.own_first:
        notes.append("Quotes misled it on held-out rows, so it learnt from replies' own words.")
    if training.trained.mode.has_no_tag:
        untagged = training.examples.labels.count([])
        notes.append(f'Rows with no tag: {untagged:,}. They teach "no tag", which is given as [].')
    if training.unjudged and len(training.examples):
        notes.append(
            f"Too few of their rows could be held out, so these classes cannot be evaluated: "
            f"{some(training.unjudged)}."
        )
    if training.left_empty:
        notes.append(f"The chosen terms leave {training.left_empty:,} rows empty.")
    return notes


def _on_hints(training: Training, hints: Hints) -> list[str]:
    notes, encoder = [], training.trained.settings.encoder
    if hints.names and (unnamed := training.examples.unknown_labels(hints.classes)):
        notes.append(f"These labels are not in the list of classes, and are kept: {some(unnamed)}.")
    if hints.names and not (encoder or hints.pool):
        notes.append("Without an encoder, a class's name teaches only its own words.")
    if hints.pool:
        limit = ", the most that are used" * (len(hints.pool) == MOST_POOLED)
        notes.append(
            f"It also learnt from guessed labels for {len(hints.pool):,} unlabelled texts{limit}. "
            "No estimate or promise rests on those."
        )
    if hints.pool and not encoder:
        notes.append("It is distilled: it needs no encoder to predict or to be updated.")
    if not len(training.examples):
        notes.append("With no labelled row, it promises nothing. Label some, and run update.")
    return notes


def on_calibration(trained: Trained, used: Examples) -> list[str]:
    notes = []
    if unknown := used.unknown_labels(trained.classes):
        notes.append(f"Counted as off-topic, since the model does not know them: {some(unknown)}.")
    return notes


def on_update(
    old: Trained,
    new: Trained,
    rebuilt: bool,
    pinned: bool,
    renames: Mapping[Label, Label],
    relabelled: int,
) -> list[str]:
    notes = ["An earlier save was cut short, so the model was rebuilt from its examples."] * rebuilt
    former_names: dict[Label, list[Label]] = {}
    for label in old.classes:
        former_names.setdefault(renames.get(label, label), []).append(label)
    for name, former in former_names.items():
        if len(former) > 1:
            notes.append(f"Merged {some(former)} into {name!r}.")
        elif str(former[0]) != str(name):
            notes.append(f"Renamed {former[0]!r} to {name!r}.")
    if added := [label for label in new.classes if label not in former_names]:
        notes.append(f"New classes: {some(added)}.")
    if relabelled:
        notes.append(f"Relabelled {relabelled:,} earlier example{'s' * (relabelled > 1)}.")
    if pinned:
        notes.append(
            "New and relabelled rows are pinned: their labels are trusted, and they do not "
            "calibrate. If they are a random sample, add --sample, and they will support the "
            "promise too."
        )
    if new.calibration.fresh:
        return [*notes, "The promise was recomputed on the rows of the last calibration."]
    lost = " The last calibration's rows are gone: calibrate again." * old.calibration.fresh
    return [*notes, f"The promise was recomputed from held-out rows.{lost}"]


def some(labels: Collection[Label], most: int = 8) -> str:
    """
    >>> some(["a", "b", 3], most=2)
    "'a', 'b' and 1 more"
    """
    shown = ", ".join(map(repr, list(labels)[:most]))
    return shown + f" and {len(labels) - most} more" * (len(labels) > most)
