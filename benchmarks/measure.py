"""Time and peak memory, measured the same way for every system."""

import multiprocessing
import os
import resource
import statistics
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

Result = TypeVar("Result")

THREADS = 2
TEXTKIN = Path(sysconfig.get_path("scripts")) / "textkin"
TIMING_RULE = "A run under a second is repeated up to five times, and the best time counts."


@dataclass(frozen=True)
class Timed(Generic[Result]):
    seconds: float
    result: Result


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: float


def best_time(work: Callable[[], Result], repeat_under: float = 1.0) -> Timed[Result]:
    """Time `work`. Quick work is repeated, since noise matters most to it; slow work never is."""
    times: list[float] = []
    while True:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
        if times[0] >= repeat_under or len(times) == 5 or sum(times) >= 2 * repeat_under:
            return Timed(min(times), result)
        del result  # Two results alive at once would raise the peak memory.


def median_time(work: Callable[[str], object], texts: Iterable[str]) -> float:
    """Median seconds of one call, over as many of the texts as fit in about a second."""
    times = []
    deadline = time.perf_counter() + 1
    for text in texts:
        start = time.perf_counter()
        work(text)
        times.append(time.perf_counter() - start)
        if start > deadline:
            break
    return statistics.median(times)


def peak_mb(who: int = resource.RUSAGE_SELF) -> float:
    """The most resident memory so far, in millions of bytes. Call it under `isolated`."""
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(who).ru_maxrss * unit / 1e6


def isolated(work: Callable[..., Result], *arguments: object) -> Result:
    """`work(*arguments)` in a process of its own. A crash raises `BrokenProcessPool`."""
    # A process started straight from this one would inherit its peak memory.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(work, *arguments).result()


def command_cost(
    command: Sequence[str | Path],
    environment: Mapping[str, str] | None = None,
    repeat_under: float = 1.0,
) -> Cost:
    """What a command costs as a whole process. `repeat_under=0` runs it exactly once."""
    return isolated(_command_cost, command, {**os.environ, **(environment or {})}, repeat_under)


def _command_cost(
    command: Sequence[str | Path], environment: Mapping[str, str], repeat_under: float
) -> Cost:
    def run() -> None:
        ended = subprocess.run(
            command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )
        if ended.returncode:
            raise RuntimeError(f"{command} failed: {ended.stderr.decode(errors='replace')}")

    return Cost(best_time(run, repeat_under).seconds, peak_mb(resource.RUSAGE_CHILDREN))
