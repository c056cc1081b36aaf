"""Work as a list of steps: kernels that are bound to their arrays before they run.

For a batch, the steps are made and run once. For one text at a time, allocating arrays and finding
the kernels' types would be nine tenths of the work, so the same steps are kept and run again,
and `fusion.py` then joins them into one call.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

Step = Callable[[], Any]


@dataclass(frozen=True, slots=True)
class When:
    """A step in Python that only some texts need, after a kernel that tells whether any do."""

    test: Step
    then: Step

    def __call__(self) -> None:
        if self.test():
            self.then()


def run(steps: Iterable[Step]) -> None:
    for step in steps:
        step()
