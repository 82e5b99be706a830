"""Work on many photos at once."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from joblib import Parallel, delayed

from teasort.terminal import progress

Job = TypeVar("Job")
Result = TypeVar("Result")


def map_in_parallel(
    work: Callable[[Job], Result], jobs: Sequence[Job], title: str, least_jobs: int = 2
) -> Iterator[Result]:
    """Results in the order of `jobs`. Fewer than `least_jobs` do not repay starting the workers."""
    pool = Parallel(n_jobs=-1 if len(jobs) >= least_jobs else 1, return_as="generator")
    return progress(pool(delayed(work)(job) for job in jobs), title, len(jobs))
