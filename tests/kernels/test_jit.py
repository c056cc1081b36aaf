import subprocess
import sys

from textkin.kernels.jit import kernel


def test_a_kernel_runs_where_no_cache_can_be_written():
    # Numba has nowhere to cache a function without a file, as in a read-only install.
    assert kernel(eval("lambda number: number + 1"))(2) == 3


def test_a_cached_kernel_runs_without_the_compiler_being_set_up():
    code = """
import sys
from textkin.kernels.packed import Packed, _join
assert Packed.of(["a"]).strings() == ["a"]
print(len(_join.stats.cache_hits), "numba.np.arraymath" in sys.modules)
"""
    runs = [subprocess.check_output([sys.executable, "-c", code], text=True) for _ in range(2)]
    assert runs[1].split() == ["1", "False"]
