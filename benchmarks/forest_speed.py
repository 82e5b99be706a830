"""The numpy forest against scikit-learn's, on the same 35 trees, one item at a time."""

import numpy as np

from benchmarks.common import best_time_s
from teasort.simulation.shoots import GRADES
from teasort.terminal import print_table
from teasort.vision.descriptors import describe
from teasort_trainer.heads.forest import export, grow
from teasort_trainer.sources import RenderedSheet


def main() -> None:
    sheets = [
        RenderedSheet(grade, 16, (9, kind, index)) for kind, grade in enumerate(GRADES) for index in range(19)
    ]
    labelled = [(item.cut_out(), sheet.label) for sheet in sheets for item in sheet.look(False).items]
    cutouts, labels = zip(*labelled, strict=True)
    features = describe(cutouts, ["colour-edge"])
    is_timed = np.arange(len(cutouts)) % 5 == 0
    theirs = grow(features[~is_timed], np.array(labels)[~is_timed], seed=0, trees=35).set_params(n_jobs=1)
    ours, timed = export(theirs), np.flatnonzero(is_timed)
    rows = []
    for title, features_of in (
        ("One prediction", lambda index: features[index : index + 1]),
        ("Cut-out to grade", lambda index: describe([cutouts[index]], ["colour-edge"])),
    ):
        ours_s, theirs_s = (
            best_time_s(lambda predict=predict, x=features_of: [predict(x(index)) for index in timed])
            / len(timed)
            for predict in (ours.probabilities, theirs.predict_proba)
        )
        rows.append((title, f"{1000 * ours_s:.3f}", f"{1000 * theirs_s:.3f}", f"{theirs_s / ours_s:.1f}"))
    print_table(("", "numpy, ms", "scikit-learn, ms", "Times as fast"), rows)


if __name__ == "__main__":
    main()
