"""Each descriptor and head on 30 and on 300 fresh cut-outs, against MobileNetV2 on the same ones."""

import secrets
import tracemalloc
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from benchmarks.common import best_time_s
from benchmarks.usual import mobilenet_v2
from teasort.simulation.shoots import CLASSES
from teasort.terminal import print_table
from teasort.vision.descriptors import DESCRIPTORS, describe
from teasort_trainer.heads import FITTERS
from teasort_trainer.networks.fetch import DEFAULT_NETWORK, load_network
from teasort_trainer.sources import RenderedSheet

SIZES = (30, 300)


def row(title: str, work: Callable[[Sequence], object], inputs: Sequence, usual_s: float) -> tuple[str, ...]:
    alone_s = best_time_s(lambda: [work(inputs[index : index + 1]) for index in range(SIZES[0])]) / SIZES[0]
    each_s = [alone_s, *(best_time_s(partial(work, inputs[:size])) / size for size in SIZES)]
    tracemalloc.start()
    work(inputs[: SIZES[-1]])
    peak_mb = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return title, *(f"{1e6 * time_s:.0f}" for time_s in each_s), f"{alone_s / usual_s:.3f}", f"{peak_mb:.1f}"


def main() -> None:
    seed, network = secrets.randbelow(10**6), load_network(DEFAULT_NETWORK)
    sheets = [RenderedSheet(CLASSES[index % 5], 12, (9, seed, index)) for index in range(100)]
    labelled = [
        (item.cut_out(), index % 5) for index, sheet in enumerate(sheets) for item in sheet.look(False).items
    ]
    cutouts, targets = zip(*labelled, strict=True)
    usual_s = best_time_s(lambda: mobilenet_v2().describe(cutouts[: SIZES[0]])) / SIZES[0]
    rows = [
        row(name, partial(describe, names=[name], network=network), cutouts, usual_s) for name in DESCRIPTORS
    ]
    features = describe(cutouts, ["shape"])
    for name, fitter in FITTERS.items():
        head = fitter.fit(features[SIZES[-1] :], np.array(targets[SIZES[-1] :]), 0)
        rows.append(row(f"{name} head", head.probabilities, features, usual_s))
    print(f"Seed {seed}. MobileNetV2 takes {1e6 * usual_s:.0f} µs an item.")
    print_table(
        ("µs an item", "Alone", "Of 30", "Of 300", "Alone, over MobileNetV2", "Peak MB in arrays"), rows
    )


if __name__ == "__main__":
    main()
