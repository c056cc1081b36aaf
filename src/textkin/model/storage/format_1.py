"""The migration of model format 1, which textkin 0.1 and 0.2 wrote, to format 2.

Format 1 left some numbers that decide an answer in the code. They are frozen here, and must not
follow later changes to the defaults.
"""

from typing import Any

import numpy as np

from textkin.archive import Archive
from textkin.text.vocabulary import save_phrases

_ROOT = "model.trained."

# Each array goes by the first of these that starts its name.
_ARRAY_NAMES = {
    "cuts": "labels.thresholds",
    "vocabulary.levels.0": "vocabulary.words",
    "classifier.lexicon.masses": "classifier.norms.terms",
    "classifier.lexicon.gram_gains": "classifier.norms.grams",
    "classifier.lexicon.acquaintance.": "classifier.known.",
    "classifier.acquaintance.": "classifier.known.",
    "classifier.readings": "classifier.views.weights",
    "classifier.words.weights.": "classifier.table.",
    "classifier.words.": "classifier.table.",
    "classifier.linear.weights.": "classifier.table.",
    "classifier.linear.": "classifier.table.",
    "classifier.meaning.weights.": "classifier.embedding_table.",
    "classifier.meaning.": "classifier.embedding_table.",
    "classifier.voters.scales": "classifier.cascade.neighbors.keywords.weights",
    "classifier.voters.words.": "classifier.cascade.neighbors.index.",
    "classifier.voters.meanings.": "classifier.cascade.embedding_neighbors.index.",
    "classifier.voters.targets.": "examples.labels.",
    "classifier.memory.targets.": "examples.labels.",
    "classifier.memory.documents.": "classifier.neighbors.index.",
    "classifier.memory.": "classifier.neighbors.",
    "gauge.": "confidence.",
    "calibration.unfamiliar": "calibration.low_coverage",
    "reference.samples.0": "drift.confidence",
    "reference.samples.1": "drift.words",
    "reference.samples.2": "drift.phrases",
    "roster.": "examples.",
    "": "",
}


def migrate(outline: Any, arrays: dict[str, np.ndarray]) -> Archive:
    """Raises KeyError, TypeError or ValueError for what format 1 cannot have held."""
    old, archive = outline["trained"], Archive(_renamed(arrays))
    archive.put(examples_checksum=outline["examples_checksum"], encoder=old["encoder_identity"])
    archive.put(training=old["settings"], source=old["source"], classes=old["classes"])
    archive.section("labels").put(several=old["cuts"] is not None, no_tag=False, over_no_tag=1.0)
    _migrate_vocabulary(archive.section("vocabulary"))
    archive.section("calibration").put(
        rows=old["calibration"]["rows"], fresh=old["calibration"]["fresh"], risk=0.05
    )
    archive.section("calibration").put(expected=archive.array("calibration.confidence", np.float32))
    gauge, confidence = old["gauge"], archive.section("confidence")
    confidence.put(far=gauge["far"], slope=gauge["slope"], shift=gauge["shift"], most_raise=1.0)
    confidence.section("gate").put(low=gauge["strangest"], drop=0.24, steepness=12.0, height=1.1)
    confidence.section("topic_gate").put(
        middle=-1000.0, steepness=1.0, usual=0.0, unsure_penalty=0.0
    )
    classifier = archive.section("classifier")
    classifier.section("known").put(enough_grams=0.26)
    for table in map(classifier.optional_section, ("table", "embedding_table")):
        if table:
            table.put(full=table.array("begins", np.uint32) >= len(table.array("classes", "u2")))
    if old["classifier"]["type"] == "Fused":
        _migrate_ensemble(old["classifier"], classifier)
    else:
        classifier.put(logit_scale=old["classifier"]["sharpness"])
    return archive


def _renamed(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    renamed = {}
    for path, array in arrays.items():
        name = path.removeprefix(_ROOT)
        start = next(start for start in _ARRAY_NAMES if name.startswith(start))
        renamed[_ARRAY_NAMES[start] + name.removeprefix(start)] = array
    return renamed


def _migrate_vocabulary(archive: Archive) -> None:
    archive.put(tokenizer=1)
    length = 2
    while archive.has(name := f"levels.{length - 1}"):
        save_phrases(archive.array(name, np.uint64), archive.section(f"phrases.{length}"))
        length += 1


def _migrate_ensemble(old: Any, archive: Archive) -> None:
    archive.put(candidates=old["listed"])
    archive.section("norms").put(unknown=old["lexicon"]["unknown_mass"])
    distances = np.arange(256, dtype=np.float32)
    first_words, opening, ending = (1 / (1 + (distances / half) ** 2) for half in (12, 50, 40))
    archive.section("views").put(positional=np.r_[1 + opening / 2, first_words, opening, ending])

    powers = {"neighbors": 3} | ({"embedding_neighbors": 12} if old["meaning"] else {})
    names = ["table", *(f"{member}.{score}" for member in powers for score in ("vote", "nearest"))]
    weights = archive.array("panel.mix", np.float32, len(names)).tolist()
    class_weights = archive.array("voters.class_weights", np.float32)
    cascade = archive.section("cascade")
    cascade.put(members=list(powers), weights=dict(zip(names, weights, strict=True)))
    cascade.put(margin=old["panel"]["doubt"], close_enough=old["panel"]["least_similarity"])
    for member, power in powers.items():
        cascade.section(member).put(class_weights=class_weights, power=power, count=15)
    keywords = cascade.section("neighbors.keywords")
    keywords.put(unknown_weight=old["voters"]["unknown_scale"], least_share=0.2)
