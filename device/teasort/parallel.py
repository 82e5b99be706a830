"""Work on many photos at once, one process for each core."""

import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import partial
from typing import Any, TypeVar

from teasort.errors import TeasortError
from teasort.terminal import progress

Job = TypeVar("Job")
Result = TypeVar("Result")
Shared = TypeVar("Shared")

_MOST_WORKERS = 16

_work: Callable[[Any], Any]


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_in_parallel(work: Callable[[Job], Result], jobs: Sequence[Job], title: str) -> Iterator[Result]:
    """Results in the order of `jobs`, under a progress bar."""
    workers = min(usable_cores(), len(jobs), _MOST_WORKERS)
    if workers < 2:
        yield from progress(map(work, jobs), title, len(jobs))
        return
    # `work` may hold a whole model, so it goes to each worker once and not with every job.
    pool = ProcessPoolExecutor(workers, initializer=_adopt, initargs=(work,))
    try:
        yield from progress(
            pool.map(_do, jobs, chunksize=min(8, 1 + len(jobs) // (32 * workers))), title, len(jobs)
        )
    except BrokenExecutor:
        raise TeasortError("a worker process was killed, most likely for want of memory") from None
    finally:
        pool.shutdown(cancel_futures=True)


def call_in_parallel(shared: Shared, jobs: Sequence[Callable[[Shared], Any]], title: str) -> Iterator[Any]:
    """For jobs of different kinds on the same large input."""
    return map_in_parallel(partial(_call_with, shared), jobs, title)


def _call_with(shared: Shared, job: Callable[[Shared], Result]) -> Result:
    return job(shared)


def _adopt(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C for all
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _do(job: Any) -> Any:
    return _work(job)
