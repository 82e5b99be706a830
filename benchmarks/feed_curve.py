"""Purity and recovery against the feed rate on the reference line, drawn into docs/pictures/feed-curve.png."""

from pathlib import Path

from matplotlib.figure import Figure

from teasort.parallel import map_in_parallel
from teasort.simulation.setup import simulated_line
from teasort.simulation.virtual import run_virtual
from teasort.terminal import print_table

RATES = (10, 30, 50, 70, 90, 110, 130)
ITEMS = 3000
PICTURE = Path(__file__).parents[1] / "docs" / "pictures" / "feed-curve.png"


def score(job: tuple[bool, int]) -> dict:
    scatter, rate = job
    config, bundle = simulated_line(rate=rate, seconds=ITEMS / rate, seed=20 + rate, scatter=scatter)
    return run_virtual(config, bundle.model).score()


def main() -> None:
    jobs = [(scatter, rate) for scatter in (False, True) for rate in RATES]
    scores = dict(zip(jobs, map_in_parallel(score, jobs, "Sorting"), strict=True))
    figure, rows = Figure((9, 3.4), layout="constrained"), []
    for axes, key, lowest in zip(figure.subplots(1, 2), ("purity", "recovery"), (90, 30), strict=True):
        for scatter, title in ((False, "in channels"), (True, "scattered")):
            percents = [100 * scores[scatter, rate][key] for rate in RATES]
            axes.plot(RATES, percents, marker="os"[scatter], label=title, clip_on=False)
            rows.append((f"{key}, {title}", *(f"{percent:.1f}" for percent in percents)))
        axes.set(
            title=f"{key.capitalize()}, % (simulated)",
            xlabel="items a second",
            xticks=RATES,
            ylim=(lowest, 100),
        )
        axes.grid(alpha=0.3)
        axes.legend(frameon=False, loc="lower left")
    figure.savefig(PICTURE, dpi=100)
    print_table(("Items a second", *map(str, RATES)), rows)


if __name__ == "__main__":
    main()
