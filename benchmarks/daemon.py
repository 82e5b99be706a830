"""The real daemon on the simulated reference line: its start, its memory, and its recovery. Linux only."""

import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from benchmarks.common import tree_memory_mb
from teasort.simulation.setup import REFERENCE_LINE

OUTAGE = (
    '[[simulation.event]]\nat_s = 6\ncamera = "absent"\n[[simulation.event]]\nat_s = 8\ncamera = "working"\n'
)


@contextmanager
def daemon(extra: str):
    with tempfile.TemporaryDirectory() as scratch:
        (config := Path(scratch, "line.toml")).write_text(
            f'state = "state"\n{REFERENCE_LINE.read_text()}trace = "pins.txt"\n{extra}'
        )
        command = [Path(sys.executable).with_name("teasort"), "run", "--config", config]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                yield process, Path(scratch, "pins.txt")
            finally:
                process.terminate()


def logged_s(process: subprocess.Popen, text: str) -> float:
    next(line for line in process.stderr if text in line)
    return time.monotonic()


def main() -> None:
    launched_s = time.monotonic()
    with daemon(OUTAGE) as (process, trace):
        started_s = logged_s(process, "sorting")
        print(f"Ready for the first frame {started_s - launched_s:.2f} s after the launch.")
        time.sleep(5)
        print(f"Memory, without the renderer: {tree_memory_mb(process.pid, without_nice=True):.0f} MB.")
        logged_s(process, "camera cleared")
        size = trace.stat().st_size
        while trace.stat().st_size == size:
            time.sleep(0.005)
        back_s = started_s + 8
        print(f"First pulse {time.monotonic() - back_s:.2f} s after the camera's return.")
    with daemon("[simulation]\ngrading_ms = 18") as (process, _):
        logged_s(process, "overload")
        readings = [
            time.sleep(10) or f"{tree_memory_mb(process.pid, without_nice=True):.0f}" for _ in range(4)
        ]
        print(f"Memory every 10 s with grading at five times its budget: {', '.join(readings)} MB.")


if __name__ == "__main__":
    main()
