"""The simulated reference line: its bins on virtual time, and its pulses in real time."""

import time

import numpy as np

from teasort.simulation.realtime import run_realtime
from teasort.simulation.setup import simulated_line
from teasort.simulation.virtual import run_virtual
from teasort.terminal import print_table

COLUMNS = ("fed", "counted_once", "late", "stray_pulses", "purity", "recovery", "cpu_share")


def idle_timer_error_ms_p99(waits: int = 2000) -> float:
    errors_s = []
    for _ in range(waits):
        due_s = time.monotonic() + 0.005
        time.sleep(0.005)
        errors_s.append(time.monotonic() - due_s)
    return 1000 * np.quantile(errors_s, 0.99)


def row(title: str, score: dict) -> tuple:
    return (title, *(f"{score[key]:.3f}" if isinstance(score[key], float) else score[key] for key in COLUMNS))


def main() -> None:
    rows = []
    for seed, scatter in ((1, False), (2, False), (3, False), (4, True)):
        config, bundle = simulated_line(seconds=60, seed=seed, scatter=scatter)
        rows.append(
            row(f"60 s, seed {seed}" + ", scattered" * scatter, run_virtual(config, bundle.model).score())
        )
    config, bundle = simulated_line(seconds=30, seed=5)
    live, idle_ms = run_realtime(config, bundle.model).score(), idle_timer_error_ms_p99()
    print_table(("Run", *COLUMNS), [*rows, row("30 s, seed 5, real time", live)])
    error_ms = live["pulse_error_ms_p99"]
    print(
        f"99th percentile of error: switches {error_ms:.3f} ms, "
        f"an idle timer {idle_ms:.3f} ms, a ratio of {error_ms / idle_ms:.1f}."
    )


if __name__ == "__main__":
    main()
