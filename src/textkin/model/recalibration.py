"""Rests a model's confidence and promise on freshly labelled rows."""

import numpy as np

from textkin.arrays import taken
from textkin.errors import InputError
from textkin.model.answers import Answers, wholly_right
from textkin.model.drift import Reference
from textkin.model.duplicates import first_of_each
from textkin.model.examples import Examples, as_targets
from textkin.model.trained import Outcome, Trained


def recalibrate(trained: Trained, fresh: Examples, outcome: Outcome) -> tuple[Trained, Examples]:
    """Also returns the rows that counted: neither repeats, nor texts that the model was taught."""
    unseen = ~np.isin(outcome.fingerprints, trained.roster.fingerprints)
    rows = np.flatnonzero(unseen & first_of_each(outcome.fingerprints))
    if not len(rows):
        raise InputError(
            "No row is both labelled and new to the model. "
            "Calibrate on labelled rows that it was not trained on."
        )
    fresh, before = fresh.take(rows.tolist()), taken(outcome.answers, rows)
    truth = as_targets(fresh.labels, [*trained.classes, *fresh.unknown_labels(trained.classes)])
    right = wholly_right(before.classes, before.guessed, truth)
    evidence = before.verdict.familiarity.evidence
    gauge = trained.gauge.rescaled(before.confidence[evidence], right[evidence])
    answers = Answers.of(before.verdict, gauge, trained.cut)
    renewed = trained._replace(
        gauge=gauge,
        calibration=answers.calibration(truth, np.ones(len(rows), np.bool_), fresh=True),
        reference=Reference.of(answers.confidence, answers.verdict.familiarity.measures),
    )
    return renewed, fresh
