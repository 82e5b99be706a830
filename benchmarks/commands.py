"""Every command as users call it, on a small input and on one ten times larger. Linux only.

The inputs are rendered afresh from a random seed, so nothing can be tuned to them.
"""

import os
import secrets
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from benchmarks.common import tree_memory_mb
from teasort.hardware.serial_lines import frame_line
from teasort.records.lots import Amount, Kind, Sums
from teasort.records.store import Records
from teasort.simulation.setup import REFERENCE_LINE
from teasort.terminal import print_table

SIZES = (1, 10)
SEED = secrets.randbelow(10**6)

# With a size n. In order: later ones use what earlier ones made.
SCALED = {
    "render, 60 photos": "teasort-train render -o photos{n} --photos {n}0 --items 4 --seed {seed}",
    "classify, 60 photos": "teasort classify photos{n}",
    "classify --annotate --csv": "teasort classify photos{n} --annotate out{n} --csv {n}.csv",
    "fit, 60 photos": "teasort-train fit photos{n} -o {n}.model",
    "fit --method dictionary": "teasort-train fit photos{n} -o d{n}.model --method dictionary --features silhouette",
    "add, 10 photos": "teasort-train add d1.model new{n} -o added.model",
    "evaluate, 60 photos": "teasort-train evaluate 1.model photos{n}",
    "cluster, 60 photos": "teasort-train cluster photos{n} -k 6 -o groups{n}",
    "compare, 60 photos": "teasort-train compare photos{n} --splits 1",
    "simulate, 3 s": "teasort simulate --seconds {s} --seed {seed}",
    "run, 3 s": "teasort run --config line{n}.toml",
    "collect, 3 s": "teasort collect bud -o batch{n} --config line{n}.toml",
    "record, 3 s": "teasort record {n}.belt --max-mb 999 --config line{n}.toml",
    "replay, 3 s": "teasort replay {n}.belt --model 1.model",
    "report --all --csv, 100 lots": "teasort report --all --csv lots.csv --config line{n}.toml",
    "lot list, 100 lots": "teasort lot list --config line{n}.toml",
}
FIXED = (
    "teasort --help",
    "teasort-train --help",
    "teasort demo",
    "teasort doctor",
    "teasort gate bud",
    "teasort target",
    "teasort model install 1.model",
    "teasort lot start one",
    "teasort calibrate",
)


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def measure(line: str, folder: Path, cores: int | None = None) -> Cost:
    name, *words = shlex.split(line)
    before, start_s, peak_mb = os.times(), time.monotonic(), 0.0
    with (
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(
            [Path(sys.executable).with_name(name), *words],
            cwd=folder,
            env=os.environ | {"TEASORT_CONFIG": "line1.toml"},
            stdout=subprocess.DEVNULL,
            stderr=errors,
            preexec_fn=lambda: os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores]),
        ) as process,
    ):
        sampled_s = start_s
        while process.poll() is None:
            time.sleep(0.003)
            # Reading a process's memory stalls it, so do it seldom, and never while cores are compared.
            if not cores and time.monotonic() > sampled_s + min(0.25, 0.03 + (sampled_s - start_s) / 10):
                peak_mb, sampled_s = max(peak_mb, tree_memory_mb(process.pid)), time.monotonic()
        if process.returncode:
            errors.seek(0)
            sys.exit(f"{line} failed: {errors.read()}")
    return Cost(time.monotonic() - start_s, sum(os.times()[2:4]) - sum(before[2:4]), peak_mb)


def prepare(folder: Path, size: int) -> None:
    line = f'state = "state{size}"\n{REFERENCE_LINE.read_text()}[page]\nport = 0\n[simulation]\nseconds = {3 * size}\n'
    (folder / f"line{size}.toml").write_text(f"{line}seed = {SEED}\n")
    (folder / f"new{size}").mkdir()
    (folder / f"new{size}" / "other").symlink_to(folder / f"photos{size}" / "_foreign")
    with closing(Records(folder / f"state{size}", 64)) as records:
        for number in range(100 * size):
            records.start_lot(f"lot {number}")
            records.add(
                Sums({Kind("abcd1234", f"grade {grade}", None): Amount(99, 9e3) for grade in range(8)})
            )
            records.end_lot()


def monitor_cost(folder: Path, lines: int) -> Cost:
    """Its time is set by --seconds, so only its CPU tells."""
    near, far = os.openpty()
    (folder / "serial.log").write_bytes(
        b"".join(frame_line(n, "item bud 0.98 ch1 143mm2 pin22") for n in range(lines))
    )
    with subprocess.Popen(["sh", "-c", "sleep 1; cat serial.log"], cwd=folder, stdout=near):
        cost = measure(f"teasort monitor {os.ttyname(far)} --seconds 3 --save {lines}.csv", folder)
    os.close(near)
    os.close(far)
    return cost


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for size in SIZES:
            prepare(folder, size)
        start = min(measure("python -c 'import numpy, cv2'", folder) for _ in range(5))
        print(f"Seed {SEED}. Python takes {start.wall_s:.2f} s to start with numpy and OpenCV: one start.")

        def cells(cost: Cost) -> tuple[str, ...]:
            return f"{cost.wall_s:.2f}", f"{cost.wall_s / start.wall_s:.1f}", f"{cost.peak_mb:.0f}"

        costs = {
            title: [measure(line.format(n=size, s=3 * size, seed=SEED + size), folder) for size in SIZES]
            for title, line in SCALED.items()
        }
        costs["monitor, 2,000 lines"] = [monitor_cost(folder, 2000 * size) for size in SIZES]
        rows = [
            (title, *cells(small), *cells(large), f"{large.cpu_s / small.cpu_s:.1f}")
            for title, (small, large) in costs.items()
        ]
        print_table(
            ("Command", "Seconds", "Starts", "MB", "x10: seconds", "Starts", "MB", "Times the CPU"), rows
        )
        print_table(
            ("Command", "Seconds", "Starts", "MB"), [(line, *cells(measure(line, folder))) for line in FIXED]
        )

        measure(f"teasort-train render -o more --photos 200 --seed {SEED}", folder)
        rows = []
        for line in ("teasort classify more", "teasort-train fit more -o again.model"):
            one_s, two_s = (min(measure(line, folder, cores).wall_s for _ in range(2)) for cores in (1, 2))
            rows.append((line, f"{one_s:.1f}", f"{two_s:.1f}", f"{one_s / two_s:.2f}"))
        print_table(("On 1,200 photos", "One core, s", "Two", "Times as fast"), rows)


if __name__ == "__main__":
    main()
