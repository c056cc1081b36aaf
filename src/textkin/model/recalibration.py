"""Rests a model's confidence and promise on freshly labelled rows."""

import numpy as np

from textkin.calibration.drift import Reference
from textkin.calibration.promise import Calibration
from textkin.calibration.shortlists import ShortlistCalibration
from textkin.classifiers.duplicates import first_of_each
from textkin.classifiers.settings import Settings
from textkin.encoder.link import EncoderLink
from textkin.errors import InputError
from textkin.kernels.arrays import taken
from textkin.kernels.steps import run
from textkin.model.examples import CALIBRATION, CONFIRMED, Examples, as_targets
from textkin.model.ledger import Ledger
from textkin.model.source import Source
from textkin.model.trained import Trained
from textkin.model.training import Training, fit


def recalibrate(
    trained: Trained, link: EncoderLink, fresh: Examples, n_jobs: int | None
) -> tuple[Trained, Examples]:
    """Also returns the rows that counted: neither repeats, nor texts that the model was taught."""
    scorer, mode = trained.scorer, trained.mode
    unscaled = scorer.confidence._replace(slope=1.0, shift=0.0)
    plain = trained._replace(scorer=scorer._replace(confidence=unscaled))
    scores = plain.score(fresh.texts, link, n_jobs, all_logits=True)
    unseen = ~np.isin(scores.fingerprints, trained.examples.fingerprints)
    rows = np.flatnonzero(unseen & first_of_each(scores.fingerprints))
    if not len(rows):
        raise InputError(
            "No row is both labelled and new to the model. "
            "Calibrate on labelled rows that it was not trained on."
        )
    fresh, scores = fresh.take(rows.tolist()), taken(scores, rows)
    unknown = fresh.unknown_labels(trained.classes)
    truth = as_targets(fresh.labels, [*trained.all_classes, *unknown])
    confidence = unscaled.rescaled_to(scores, scores.is_right(truth))
    rescaled = scores._replace(confidence=scores.confidence.copy())
    run(confidence.rescaling(rescaled))
    every_row = np.ones(len(rows), np.bool_)
    renewed = trained._replace(
        scorer=scorer._replace(confidence=confidence),
        calibration=Calibration.of_fresh(scores, rescaled, mode, truth),
        shortlists=ShortlistCalibration.of(rescaled, mode, truth, every_row),
        reference=Reference.of(rescaled.confidence, scores.known.measures),
    )
    return renewed, fresh


def retrain(
    ledger: Ledger, settings: Settings, source: Source, link: EncoderLink, n_jobs: int | None
) -> Training:
    """Train on corrected examples, and judge again those among them that calibrate."""
    rows, hints = ledger.rows, ledger.hints
    calibrating, confirmed = rows.has_role(CALIBRATION), rows.has_role(CONFIRMED[CALIBRATION])
    training = fit(rows.where(~calibrating), settings, source, link, n_jobs, hints=hints)
    if not calibrating.any():
        return training
    trained, _ = recalibrate(training.trained, link, rows.where(calibrating), n_jobs)
    if confirmed.any():  # Only a model that was not taught them can show which would be missed.
        blind = fit(
            rows.where(~calibrating & ~confirmed), settings, source, link, n_jobs, hints=hints
        )
        judged, _ = recalibrate(blind.trained, link, rows.where(calibrating | confirmed), n_jobs)
        trained = _with_calibration_of(judged, trained)
    return training._replace(trained=trained)


def _with_calibration_of(judged: Trained, trained: Trained) -> Trained:
    numbers = as_targets(judged.all_classes, trained.all_classes).columns.astype(np.int32)
    scaling, outcomes = judged.scorer.confidence, judged.calibration.outcomes
    confidence = trained.scorer.confidence._replace(slope=scaling.slope, shift=scaling.shift)
    outcomes, shortlists = outcomes._replace(classes=numbers[outcomes.classes]), judged.shortlists
    return trained._replace(
        scorer=trained.scorer._replace(confidence=confidence),
        calibration=judged.calibration._replace(outcomes=outcomes),
        shortlists=shortlists and shortlists._replace(guesses=numbers[shortlists.guesses]),
    )
