"""What the benchmarks share: the real photos, splits of them, and a timer."""

import os
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from teasort.photos.classes import photos_by_class

DATA = Path(os.environ.get("TEASORT_DATA", Path(__file__).parents[2] / "shared" / "data"))


def split(name: str, train: float, seed: int, folder: Path) -> tuple[Path, Path]:
    """Link a data set into train and test folders. `train` is photos for each class, or their share."""
    rng = np.random.default_rng(seed)
    for label, photos in photos_by_class(DATA / name).items():
        count = round(train if train > 1 else train * len(photos))
        for place, index in enumerate(rng.permutation(len(photos))):
            link = folder / ("train" if place < count else "test") / label / photos[index].name
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(photos[index].absolute())
    return folder / "train", folder / "test"


def best_time_s(work: Callable[[], object], repeats: int = 5) -> float:
    times_s = []
    for _ in range(repeats):
        start_s = time.perf_counter()
        work()
        times_s.append(time.perf_counter() - start_s)
    return min(times_s)


def tree_memory_mb(pid: int, without_nice: bool = False) -> float:
    """Of a process and its children, with shared pages counted once. Linux only.

    `without_nice` leaves out children of lowered priority, which is how the simulated belt runs.
    """
    try:
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        children = [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
        priority = os.getpriority(os.PRIO_PROCESS, pid)
        counted = [c for c in children if not without_nice or os.getpriority(os.PRIO_PROCESS, c) <= priority]
    except OSError:
        return 0
    own_kb = sum(int(line.split()[1]) for line in lines if line.startswith("Pss:"))
    return own_kb / 1024 + sum(tree_memory_mb(child) for child in counted)
