"""The starter model on real phone photos: items found, grades, steadiness and speed."""

import csv
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from benchmarks.common import DATA, best_time_s
from teasort.arrays import Picture
from teasort.photos.grading import GradedItem, grade_photo
from teasort.photos.reading import read_photo, require_photos
from teasort.recognition.bundle import load_bundle
from teasort.recognition.model import Model
from teasort.simulation.shoots import CLASSES, GRADES
from teasort.terminal import print_table
from teasort.vision.geometry import Box

SHEETS = DATA / "tea-sheets"
PARTLY_LISTED = "arfinul-23.jpg"  # its touching and cut-off shoots have no rows, so it can have no extras

# Each change, and where it takes a point (x, y), in shares of the width and the height.
CHANGES: dict[str, tuple[Callable[[Picture], Picture], Callable[[float, float], tuple[float, float]]]] = {
    "turned": (lambda picture: cv2.rotate(picture, cv2.ROTATE_90_CLOCKWISE), lambda x, y: (1 - y, x)),
    "mirrored": (lambda picture: cv2.flip(picture, 1), lambda x, y: (1 - x, y)),
    "halved": (
        lambda picture: cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
        lambda x, y: (x, y),
    ),
    "dimmed": (lambda picture: cv2.convertScaleAbs(picture, alpha=0.6), lambda x, y: (x, y)),
    "warm": (lambda picture: cv2.transform(picture, np.diag([0.8, 0.93, 1.0])), lambda x, y: (x, y)),
    "cool": (lambda picture: cv2.transform(picture, np.diag([1.0, 0.93, 0.82])), lambda x, y: (x, y)),
}


def match_listed(model: Model) -> tuple[list[tuple[str, GradedItem | None]], int]:
    """Each listed item's label with what was found there, and the number of extra boxes."""
    listed = defaultdict(list)
    with (SHEETS / "items.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            listed[row["photo"]].append((Box(*(int(row[key]) for key in "xywh")), row["label"]))
    pairs, extras = [], 0
    for name, rows in listed.items():
        found = grade_photo(SHEETS / name, model)
        for box, label in rows:
            best = max(found, key=lambda item: box.agreement(item.box), default=None)
            is_match = best is not None and box.agreement(best.box) >= 0.5
            if is_match:
                found.remove(best)
            if label != "speck":
                pairs.append((label, best if is_match else None))
        extras += 0 if name == PARTLY_LISTED else len(found)
    return pairs, extras


def confusion(pairs: list[tuple[str, GradedItem | None]]) -> dict[str, Counter[str]]:
    table = {label: Counter[str]() for label in (*CLASSES, "foreign")}
    for label, item in pairs:
        if label in table:
            table[label][(item.verdict.grade or "refused") if item else "not found"] += 1
    return table


def steadiness(model: Model) -> Iterator[tuple[str, str, int, int, int]]:
    """For each photo and change: the items before, the items after, and how many kept their grade."""
    with tempfile.TemporaryDirectory() as scratch:
        for path in require_photos(SHEETS):
            picture, before = read_photo(path, None).picture, grade_photo(path, model)
            for name, (change, move) in CHANGES.items():
                changed = change(picture)
                cv2.imwrite(str(copy := Path(scratch, "changed.bmp")), changed)
                after = grade_photo(copy, model)
                places = np.array([_centre(item, changed) for item in after]).reshape(-1, 2)
                kept = 0
                for item in before if after else ():
                    nearest = np.linalg.norm(places - move(*_centre(item, picture)), axis=1).argmin()
                    kept += after[nearest].verdict.grade == item.verdict.grade
                yield path.name, name, len(before), len(after), kept


def _centre(item: GradedItem, picture: Picture) -> tuple[float, float]:
    return (item.box.x + item.box.width / 2) / picture.shape[1], (
        item.box.y + item.box.height / 2
    ) / picture.shape[0]


def print_speed(model: Model) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("arfinul-21.jpg", "arfinul-23.jpg", "coleaf-0360_2a.jpg", "coonoor-2.jpg"):
            path = Path(scratch, name)
            with Image.open(SHEETS / name) as image:
                scale = (12e6 / (image.width * image.height)) ** 0.5
                image.resize((round(image.width * scale), round(image.height * scale))).save(path, quality=92)
            decode_s = best_time_s(lambda path=path: Image.open(path).load())
            grade_s = best_time_s(lambda path=path: grade_photo(path, model))
            rows.append(
                (
                    name,
                    len(grade_photo(path, model)),
                    f"{decode_s * 1e3:.0f}",
                    f"{grade_s * 1e3:.0f}",
                    f"{grade_s / decode_s:.2f}",
                )
            )
    print_table(("At 12 megapixels", "Items", "Full decode, ms", "Grading, ms", "Ratio"), rows)


def main() -> None:
    model = load_bundle(Path(sys.argv[1]) if sys.argv[1:] else None).model
    pairs, extras = match_listed(model)
    print(
        f"Found {sum(item is not None for _, item in pairs)} of {len(pairs)} listed items; {extras} extra boxes."
    )
    table, answers = confusion(pairs), (*CLASSES, "refused", "not found")
    print_table(
        ("Label", *answers), [(label, *(row[answer] for answer in answers)) for label, row in table.items()]
    )
    labelled, right = sum(table[name].total() for name in CLASSES), sum(table[name][name] for name in CLASSES)
    accepted = sum(table[name][answer] for name in CLASSES for answer in CLASSES)
    print(
        f"Of {labelled} labelled items, {right} ({right / labelled:.1%}) are right and {accepted} accepted."
    )
    print(f"Foreign items given a grade: {sum(table['foreign'][grade] for grade in GRADES)}.")
    results, rows = list(steadiness(model)), []
    for change in CHANGES:
        own = [result for result in results if result[1] == change]
        recounted = ", ".join(
            f"{photo} {before} to {after}" for photo, _, before, after, _ in own if before != after
        )
        rows.append((change, f"{sum(r[4] for r in own) / sum(r[2] for r in own):.1%}", recounted or "none"))
    print_table(("Change", "Same grade", "Counts that changed"), rows)
    print_speed(model)


if __name__ == "__main__":
    main()
