import os
import subprocess
import sys

from textkin.cli.compiling import AHEAD_OF_TRAINING
from textkin.kernels.ahead import annotated_types, named_kernel


def test_kernels_are_compiled_ahead_for_the_types_that_training_uses(tickets_model):
    kernels = {name: named_kernel(name) for name in AHEAD_OF_TRAINING}
    assert [
        name for name, one in kernels.items() if annotated_types(one) not in one.signatures
    ] == []


def test_a_second_process_fills_the_cache_and_runs_nothing_from_the_folder(tmp_path):
    (tmp_path / "numpy.py").write_text("open('ran', 'w')")
    code = """
import os, pathlib, time
from textkin.cli.compiling import compile_notice
from textkin.kernels.sparse import Sparse, _sum_rows
rows = Sparse.of_lists([[0, 1]], 2)
with compile_notice(["textkin.kernels.sparse:_sum_rows"], 2):
    rows.column_sizes()
    while not any(pathlib.Path("cache").rglob("*_sum_rows*.kernel")):
        time.sleep(0.05)
print(rows.row_sums()[0], len(_sum_rows.stats.cache_hits), len(_sum_rows.stats.cache_misses))
"""
    cold = os.environ | {"NUMBA_CACHE_DIR": "cache"}
    command = [sys.executable, "-P", "-c", code]
    output = subprocess.check_output(command, cwd=tmp_path, env=cold, text=True, timeout=120)
    assert output.split() == ["2.0", "1", "0"]
    assert not (tmp_path / "ran").exists()
