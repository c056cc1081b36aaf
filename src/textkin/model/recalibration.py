"""Rests a model's confidence and promise on freshly labelled rows."""

import numpy as np

from textkin.calibration.drift import Reference
from textkin.calibration.promise import Calibration
from textkin.classifiers.duplicates import first_of_each
from textkin.classifiers.settings import Settings
from textkin.encoder.link import EncoderLink
from textkin.errors import InputError
from textkin.kernels.arrays import taken
from textkin.model.examples import CALIBRATION, CONFIRMED, Examples, as_targets
from textkin.model.source import Source
from textkin.model.trained import Trained
from textkin.model.training import Training, fit


def recalibrate(
    trained: Trained, link: EncoderLink, fresh: Examples, n_jobs: int | None
) -> tuple[Trained, Examples]:
    """Also returns the rows that counted: neither repeats, nor texts that the model was taught."""
    scores = trained.score(fresh.texts, link, n_jobs)
    unseen = ~np.isin(scores.fingerprints, trained.examples.fingerprints)
    rows = np.flatnonzero(unseen & first_of_each(scores.fingerprints))
    if not len(rows):
        raise InputError(
            "No row is both labelled and new to the model. "
            "Calibrate on labelled rows that it was not trained on."
        )
    fresh, scores = fresh.take(rows.tolist()), taken(scores, rows)
    truth = as_targets(fresh.labels, [*trained.classes, *fresh.unknown_labels(trained.classes)])
    right, evidence = scores.is_right(truth), scores.known.evidence
    confidence = trained.confidence.rescaled(scores.confidence[evidence], right[evidence])
    scores, every_row = confidence.apply(scores, trained.mode), np.ones(len(rows), np.bool_)
    renewed = trained._replace(
        confidence=confidence,
        calibration=Calibration.of_scores(scores, trained.mode, truth, every_row, fresh=True),
        reference=Reference.of(scores.confidence, scores.known.measures),
    )
    return renewed, fresh


def retrain(
    rows: Examples, settings: Settings, source: Source, link: EncoderLink, n_jobs: int | None
) -> Training:
    """Train on corrected examples, and judge again those among them that calibrate."""
    calibrating, confirmed = rows.has_role(CALIBRATION), rows.has_role(CONFIRMED[CALIBRATION])
    training = fit(rows.where(~calibrating), settings, source, link, n_jobs)
    if not calibrating.any():
        return training
    trained, _ = recalibrate(training.trained, link, rows.where(calibrating), n_jobs)
    if confirmed.any():  # Only a model that was not taught them can show which would be missed.
        blind = fit(rows.where(~calibrating & ~confirmed), settings, source, link, n_jobs)
        judged, _ = recalibrate(blind.trained, link, rows.where(calibrating | confirmed), n_jobs)
        numbers = as_targets(judged.classes, trained.classes).columns.astype(np.int32)
        trained = trained._replace(
            confidence=trained.confidence._replace(
                slope=judged.confidence.slope, shift=judged.confidence.shift
            ),
            calibration=judged.calibration._replace(classes=numbers[judged.calibration.classes]),
        )
    return training._replace(trained=trained)
