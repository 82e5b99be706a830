"""Our sorter beside the usual line, on the same frames of the reference line; and a belt of 500 items a second."""

import contextlib
import io
import statistics
import tempfile
from pathlib import Path

from benchmarks.usual_line import fit_usual, run_usual
from teasort.alarms import Alarms
from teasort.capture.portraits import Portrait, save_portrait
from teasort.config.settings import Config
from teasort.line.ledger import Ledger
from teasort.recognition.bundle import load_bundle
from teasort.recognition.model import Model
from teasort.simulation.setup import simulated_line
from teasort.simulation.supplies import labels_of
from teasort.simulation.virtual import VirtualGates, VirtualWorld, drive, run_virtual
from teasort.station.assembly import make_sorter
from teasort.terminal import print_table
from teasort_trainer.training import FitOptions, train

TRAINING_SEED, TRAINING_S = 100, 24
TEST_SEEDS, TEST_S = (51, 52, 53, 54), 15


def fit_auto(config: Config, starter: Model, folder: Path) -> Model:
    """As `collect` and `fit` would, from as many items as the usual line learns from."""
    for label in (labels := labels_of(None)):
        batch = config.but(
            simulation={
                "batch": label,
                "seconds": TRAINING_S / len(labels),
                "seed": TRAINING_SEED + labels.index(label),
            }
        )
        world = VirtualWorld(batch)
        sorter = make_sorter(batch, starter, batch.view().frame_px, 0, Ledger(lambda record: None), Alarms())
        sorter.on_graded = lambda picture, items, _, label=label: [
            save_portrait(folder / "photos", label, Portrait.take(picture, item).to_png()) for item in items
        ]
        drive(sorter, VirtualGates(batch, world.encoder()), world, world.encoder())
    with contextlib.redirect_stderr(io.StringIO()):
        train(folder / "photos", folder / "auto.model", FitOptions())
    return load_bundle(folder / "auto.model").model


def wide_line(config: Config) -> Config:
    """Seven times the reference belt's width, at the same scale. No Pi has its 105 pins."""
    gates = [gate.but(pins=list(range(100 * row, 100 * row + 35))) for row, gate in enumerate(config.gate)]
    belt = {"width_mm": 2520, "channels": 35, "items_per_s": 500}
    return config.but(camera={"width_px": 10_112}, belt=belt, gate=gates, simulation={"seconds": 10})


def row(title: str, scores: list[dict], usual: list[dict] | None = None) -> tuple[str, ...]:
    def mean(key: str, of: list[dict] = scores) -> float:
        return statistics.mean(score[key] for score in of)

    times = f"{mean('cpu_share', usual) / mean('cpu_share'):.1f}" if usual else ""
    return title, f"{mean('purity'):.1%}", f"{mean('recovery'):.1%}", f"{mean('cpu_share'):.3f}", times


def main() -> None:
    config, bundle = simulated_line(seconds=TEST_S)
    usual_model = fit_usual(config.but(simulation={"seed": TRAINING_SEED, "seconds": TRAINING_S}))
    with tempfile.TemporaryDirectory() as scratch:
        auto = fit_auto(config, bundle.model, Path(scratch))
    ours = {"starter": bundle.model, f"auto, which chose {' + '.join(auto.descriptors)}": auto}
    usual, scores = [], {title: [] for title in ours}
    for seed in TEST_SEEDS:  # in turns, so that a busy spell of the machine hits all alike
        usual.append(run_usual(line := config.but(simulation={"seed": seed}), usual_model).score())
        for title, model in ours.items():
            scores[title].append(run_virtual(line, model).score())
    wide = run_virtual(wide_line(config), bundle.model, slowdown=0).score()
    rows = [row("the usual line", usual), *(row(title, own, usual) for title, own in scores.items())]
    rows.append(row(f"starter, 500 a second: {wide['counted_once']} of {wide['fed']} counted once", [wide]))
    print_table(("Line", "Purity", "Recovery", "Share of a core", "Times less"), rows)


if __name__ == "__main__":
    main()
