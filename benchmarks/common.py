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
