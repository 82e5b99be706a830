"""`teasort-train fit` with defaults on 1,000 and 10,000 rendered photos: time and peak memory."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.common import tree_memory_mb
from teasort.terminal import print_table
from teasort_trainer.starter import render_practice_set


def main() -> None:
    rows, first_s = [], None
    for per_class in (167, 1667):
        with tempfile.TemporaryDirectory() as scratch:
            photos = render_practice_set(Path(scratch, "photos"), per_class, items=1, seed=0)
            command = [Path(sys.executable).with_name("teasort-train"), "fit", "photos", "-o", "m.model"]
            start_s, peak_mb = time.monotonic(), 0.0
            with subprocess.Popen(command, cwd=scratch, stderr=subprocess.DEVNULL) as process:
                while process.poll() is None:
                    peak_mb = max(peak_mb, tree_memory_mb(process.pid))
                    time.sleep(0.2)
            if process.returncode:
                sys.exit("fit failed")
            taken_s = time.monotonic() - start_s
            first_s = first_s or taken_s
            rows.append((photos, f"{taken_s:.0f}", f"{taken_s / first_s:.1f}", f"{peak_mb:.0f}"))
    print_table(("Photos", "Seconds", "Times the first", "Peak MB"), rows)


if __name__ == "__main__":
    main()
