"""From cut-out to grade, one item at a time: `auto` beside the usual choice, on the same test items."""

import contextlib
import io
import tempfile
from pathlib import Path

from benchmarks.accuracy import TRAINING, cut_outs
from benchmarks.common import best_time_s, split
from benchmarks.usual import UsualModel
from teasort.terminal import print_table
from teasort_trainer.training import FitOptions, train


def measure(name: str, scratch: Path) -> tuple[str, ...]:
    training, test = split(name, TRAINING[name], 0, scratch)
    with contextlib.redirect_stderr(io.StringIO()):
        fitted = train(training, scratch / "m.model", FitOptions())
    usual, cutouts = UsualModel(*cut_outs(training)[:2]), cut_outs(test)[0]
    cutouts = cutouts[:: 1 + len(cutouts) // 300]
    ours_ms = (
        1000 * best_time_s(lambda: [fitted.model.grade([cutout]) for cutout in cutouts], 3) / len(cutouts)
    )
    usual_ms = 1000 * best_time_s(lambda: [usual.guess(cutout) for cutout in cutouts], 3) / len(cutouts)
    return name, str(fitted.winner), f"{ours_ms:.2f}", f"{usual_ms:.2f}", f"{usual_ms / ours_ms:.1f}"


def main() -> None:
    rows = []
    for name in TRAINING:
        with tempfile.TemporaryDirectory() as scratch:
            rows.append(measure(name, Path(scratch)))
    print_table(("", "Chosen", "auto, ms", "Usual, ms", "Times as fast"), rows)


if __name__ == "__main__":
    main()
