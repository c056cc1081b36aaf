from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textkin.kernels.rounding import rounded
from textkin.model.storage.packing import pack, unpack

SIZE = 5001


def arrays_of(generator):
    rare, small = generator.random(SIZE) < 0.05, generator.integers(0, 200, SIZE)
    runs = np.sort(generator.integers(0, 10**5, (3, SIZE // 3))).ravel()
    return {
        "mask": rare,
        "ones": np.ones(SIZE, np.float32),
        "weights": rounded(generator.normal(size=SIZE).astype(np.float32)),
        "zeros": np.where(rare, -0.0, 0.0).astype(np.float32),
        "small": small.astype(np.uint32),
        "outliers": np.where(rare, generator.choice([255, 256, -1, 2**40], SIZE), small),
        "steps": np.where(rare, small - 128, -3).astype(np.int8),
        "runs": runs.astype(np.uint32),
        "starts": np.arange(SIZE),
    }


@given(st.integers(0, 2**32))
def test_packing_halves_the_bytes_and_changes_no_bit(seed):
    for name, array in arrays_of(np.random.default_rng(seed)).items():
        stored, recipes = pack({name: array})
        assert sum(part.nbytes for part in stored.values()) < array.nbytes / 2, name
        (back,) = unpack(stored, recipes).values()
        assert (back.dtype, back.tobytes()) == (array.dtype, array.tobytes()), name


@pytest.mark.parametrize("dtype", ["f4", "f8", "u8", "i4"])
def test_an_array_that_would_not_shrink_is_stored_as_it_is(dtype):
    array = np.random.default_rng(0).uniform(0, 2**31, SIZE).astype(dtype)
    stored, recipes = pack({"x": array})
    assert stored["x"] is array
    assert recipes == {}


@settings(max_examples=300)
@given(st.integers(0, 2**32))
def test_a_forged_recipe_or_part_is_refused_or_gives_a_bounded_array(seed):
    generator = np.random.default_rng(seed)
    stored, recipes = pack(arrays_of(generator))
    if seed % 2:
        recipe = recipes[generator.choice(sorted(recipes))]
        values = [None, -1, 0, 256, 2**31 - 1, 10**30, 0.5, "object", "bool", [], True]
        recipe[generator.choice(sorted(recipe))] = values[generator.integers(len(values))]
    else:
        part = stored[name := generator.choice(sorted(stored))]
        shapes = [part[:-1], part[:0], np.r_[part, part], part[None], part.astype("f8"), part + 99]
        stored[name] = shapes[generator.integers(len(shapes))]
    with suppress(KeyError, TypeError, ValueError):
        assert all(array.size <= SIZE for array in unpack(stored, recipes).values())
