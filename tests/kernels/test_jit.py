import os
import shutil
import subprocess
import sys
from pathlib import Path

import textkin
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


def test_a_change_to_a_helper_in_another_file_is_compiled_anew(tmp_path):
    shutil.copytree(
        Path(textkin.__file__).parent, tmp_path / "textkin", ignore=lambda *_: ["__pycache__"]
    )
    code = "from textkin.text.tokens import tokenize; print(tokenize(['é']).hashes[0])"

    def run():
        return subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=cold)

    cold = os.environ | {"NUMBA_CACHE_DIR": "cache", "PYTHONDONTWRITEBYTECODE": "1"}
    before, helper = run(), tmp_path / "textkin" / "text" / "letters.py"
    helper.write_bytes(helper.read_bytes().replace(b"& 0x3F", b"& 0x3E"))
    assert run() != before
    assert len(list((tmp_path / "cache").rglob("*.kernel"))) == 1
