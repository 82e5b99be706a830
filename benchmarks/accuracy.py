"""Models on real photos, beside the usual choice: the mean of five splits, by best guess.

Name cases to run only those, as in `python -m benchmarks.accuracy flavia:auto`.
"""

import contextlib
import io
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.common import split
from benchmarks.usual import UsualModel
from teasort.errors import TeasortError
from teasort.simulation.setup import simulated_line
from teasort.simulation.virtual import run_virtual
from teasort.terminal import print_table
from teasort.vision.cutout import Cutout
from teasort_trainer.evaluation import evaluate_model
from teasort_trainer.sources import photo_files
from teasort_trainer.training import FitOptions, train

SPLITS = range(5)
TRAINING = {"flavia": 20, "coffee-defects": 0.8, "tea-sickness": 0.8}
OPTIONS = {
    "auto": FitOptions(),
    "forest": FitOptions("forest"),
    "numpy-only": FitOptions(network="none"),
    "dictionary": FitOptions("dictionary"),
    "gk": FitOptions("gk"),
}
CASES = [f"{name}:auto" for name in TRAINING] + [f"flavia:{method}" for method in list(OPTIONS)[1:]]


def cut_outs(folder: Path) -> tuple[list[Cutout], list[str], int]:
    """The cut-outs, their labels, and the number of photos in which nothing was found."""
    cutouts, labels, missed = [], [], 0
    for source in photo_files(folder):
        try:
            items = source.look(whole_frame=False).items
        except TeasortError:
            missed += 1
            continue
        cutouts += [item.cut_out() for item in items]
        labels += [source.label] * len(items)
    return cutouts, labels, missed


def measure(name: str, method: str, seed: int, scratch: Path) -> dict[str, float]:
    training, test = split(name, TRAINING[name], seed, scratch)
    with contextlib.redirect_stderr(io.StringIO()):
        model = train(training, scratch / "m.model", OPTIONS[method]).model
    summary = evaluate_model(model, photo_files(test)).summary()
    cutouts, labels, missed = cut_outs(test)
    figures = {
        "right, %": 100 * summary["accuracy"],
        "accepted, %": 100 * summary["accepted"],
        "of those right, %": 100 * summary["purity"],
    }
    if method == "auto":
        usual = UsualModel(*cut_outs(training)[:2])
        right = sum(usual.guess(cutout) == label for cutout, label in zip(cutouts, labels, strict=True))
        figures["usual: right, %"] = 100 * right / (len(labels) + missed)
    if name == "flavia" and method in ("forest", "auto"):
        config, _ = simulated_line(model=scratch / "m.model", items=test, seconds=20, seed=seed)
        score = run_virtual(config, model).score()
        figures |= {f"belt {key}, %": 100 * score[key] for key in ("purity", "recovery")}
    return figures


def main() -> None:
    for case in sys.argv[1:] or CASES:
        figures = defaultdict(list)
        for seed in SPLITS:
            with tempfile.TemporaryDirectory() as scratch:
                for key, value in measure(*case.split(":"), seed, Path(scratch)).items():
                    figures[key].append(value)
        rows = [
            (key, *(f"{figure(values):.2f}" for figure in (np.mean, min, max)))
            for key, values in figures.items()
        ]
        print_table((case, "Mean", "Least", "Most"), rows)


if __name__ == "__main__":
    main()
