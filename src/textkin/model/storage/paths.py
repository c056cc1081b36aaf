"""The names of the files that lie beside a model."""

import os
from pathlib import Path


def beside(model: Path, ending: str) -> Path:
    """
    >>> beside(Path("tickets.kin"), "calibration-1.jsonl").name
    'tickets.calibration-1.jsonl'
    """
    return model.parent / f"{model.name.removesuffix('.kin')}.{ending}"


def examples_path(model: Path) -> Path:
    """Where a model's examples are written. No two models share this name.

    >>> examples_path(Path("tickets.kin")).name, examples_path(Path("tickets")).name
    ('tickets.examples.parquet', 'tickets-examples.parquet')
    """
    if model.is_symlink() and not os.path.lexists(former_examples_path(model)):
        model = Path(os.path.realpath(model))
    if model.suffix == ".kin":
        return former_examples_path(model)
    return model.parent / f"{model.name}-examples.parquet"


def former_examples_path(model: Path) -> Path:
    """Where version 0.2.0 wrote them, which is the same place for `x` and `x.kin`."""
    return beside(model, "examples.parquet")


def find_examples(model: Path) -> Path:
    """Where a model's examples are read from."""
    own, former = examples_path(model), former_examples_path(model)
    return former if not os.path.exists(own) and os.path.exists(former) else own


def is_device(path: Path) -> bool:
    """A device, such as /dev/null, has no files beside it."""
    return path.exists() and not path.is_file()
