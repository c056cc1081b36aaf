"""Explains the pause while Numba compiles kernels, and shortens it with a second process."""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from numba.core import event

from textkin.cli import console
from textkin.kernels.jit import is_kernel
from textkin.kernels.threads import thread_count

# The second process starts with what training needs after its first seconds.
_MIDDLE = (
    "textkin.kernels.products:_multiply",
    "textkin.kernels.transpose:_scatter",
    "textkin.kernels.sparse:_sum_weighted_squares",
    "textkin.linear.svm:_lay_out",
)
# It then takes training's second half in reverse, so that the two meet and repeat no work.
_LATE = (
    "textkin.model.predictions:_decide",
    "textkin.calibration.probabilities:_temper",
    "textkin.calibration.confidence:_predict",
    "textkin.calibration.confidence:_collect",
    "textkin.classifiers.label_modes:_guess",
    "textkin.calibration.topicality:_sum_ratios",
    "textkin.neighbors.votes:_vote",
    "textkin.neighbors.scan:_scan",
    "textkin.classifiers.label_modes:_margins",
    "textkin.linear.methods:_add_up",
    "textkin.text.coverage:_measure",
    "textkin.classifiers.logit:_sum_weighted",
    "textkin.classifiers.scores:_mark_labels",
    "textkin.classifiers.ranking:rank_classes",
    "textkin.text.views:_mix_views",
    "textkin.text.counting:_weigh_grams",
    "textkin.text.counts:_copy_places",
    "textkin.linear.layout:_prune",
    "textkin.linear.weights:_multiply",
    "textkin.text.keywords:_pick_keywords",
)
AHEAD_OF_TRAINING = _MIDDLE + _LATE


class _CompileListener(event.Listener):  # type: ignore[misc]
    def __init__(self, ahead: Sequence[str], n_jobs: int | None, ending: ExitStack) -> None:
        self._ahead, self._n_jobs, self._ending = ahead, n_jobs, ending

    def on_start(self, compilation: Any) -> None:
        dispatcher = compilation.data["dispatcher"]
        if not is_kernel(dispatcher):
            return
        if not dispatcher.stats.cache_path:
            console.notice(
                "Compiling for this machine. To do so only once, "
                "set NUMBA_CACHE_DIR to a folder that you can write to."
            )
            return
        ahead, self._ahead = self._ahead, ()
        if ahead and thread_count(self._n_jobs) > 1:
            self._start_second_process(ahead)
        console.notice("Compiling for this machine. Each step needs this only on its first run.")

    def on_end(self, compilation: Any) -> None:
        pass

    def _start_second_process(self, names: Sequence[str]) -> None:
        """It only fills the cache. Whatever it fails to do, this process will."""
        command = [sys.executable, "-P", "-m", "textkin.kernels.ahead", *names]
        quiet = subprocess.DEVNULL
        with suppress(OSError):
            process = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet)
            self._ending.enter_context(process)
            self._ending.callback(process.kill)


@contextmanager
def compile_notice(ahead: Sequence[str] = (), n_jobs: int | None = None) -> Iterator[None]:
    """Numba sends this event only for a kernel that is not in its cache.

    The first starts another process on the kernels `ahead`, if a second core may be used.
    """
    with ExitStack() as ending:
        listener = _CompileListener(ahead, n_jobs, ending)
        with event.install_listener("numba:compile", listener):
            yield
