"""`teasort classify`: many photos in; shares, JSON lines, CSV and pictures out."""

import itertools
import json
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from teasort.errors import TeasortError
from teasort.parallel import map_in_parallel
from teasort.photos.grading import GradedItem, grade_photo
from teasort.photos.own_pictures import GRADED_SUFFIX, mark_for, mark_on
from teasort.photos.reading import require_photos
from teasort.recognition.model import Model
from teasort.shares import Tally
from teasort.spreadsheet import write_csv
from teasort.terminal import complain, counted

_CSV_HEADINGS = (
    "file",
    "x",
    "y",
    "width",
    "height",
    "area_px",
    "grade",
    "best_guess",
    "confidence",
    "reason",
)


def classify(
    inputs: Sequence[Path], model: Model, as_json: bool, annotate: Path | None, csv: Path | None
) -> bool:
    """Returns whether every input could be graded. One that cannot is named, and the rest go on."""
    photos, faults = _collect(inputs)
    for fault in faults:
        complain(fault)
    jobs = list(zip(photos, _annotated_paths(photos, annotate), strict=True))
    tally, rows, graded = Tally(model.classes), [], 0
    for path, result in zip(photos, map_in_parallel(partial(_grade, model), jobs, "Grading"), strict=True):
        if isinstance(result, TeasortError):
            complain(str(result))
            continue
        graded += 1
        if not result:
            complain(f"{path}: no items found")
        for item in result:
            verdict = item.verdict
            tally.add(verdict.grade, verdict.reason, item.area_share)
            answer = {
                "grade": verdict.grade,
                "best_guess": verdict.best_guess,
                "confidence": round(verdict.confidence, 4),
                "reason": verdict.reason,
            }
            if as_json:
                print(json.dumps({"file": str(path), "box": item.box, **answer}))
            if csv:
                rows.append((str(path), *item.box, round(item.area_px), *answer.values()))
    if graded and csv:
        write_csv(csv, _CSV_HEADINGS, rows)
    if graded and not as_json:
        tally.print()
        print(f"{counted(tally.items, 'item')} in {counted(graded, 'photo')}.")
    return not faults and graded == len(photos)


def _collect(inputs: Sequence[Path]) -> tuple[list[Path], list[str]]:
    """Each photo once, without the pictures that an earlier `--annotate` wrote."""
    photos: dict[Path, Path] = {}
    faults = []
    for path in inputs:
        try:
            for photo in require_photos(path) if path.is_dir() else [path]:
                if not mark_on(photo):
                    photos.setdefault(photo.absolute(), photo)
        except TeasortError as error:
            faults.append(str(error))
    if not photos and not faults:
        faults.append(f"{inputs[0]}: this is a graded picture; name the photo that it was made from")
    return list(photos.values()), faults


def _annotated_paths(photos: Sequence[Path], folder: Path | None) -> list[Path | None]:
    """A name for each photo's picture that holds nothing yet, or only an earlier picture of the same photo."""
    if folder is None:
        return [None] * len(photos)
    taken, paths = set[str](), list[Path | None]()
    for photo in photos:
        for number in itertools.count(1):
            path = folder / f"{photo.stem}{f'-{number}' if number > 1 else ''}{GRADED_SUFFIX}"
            if path.name.casefold() not in taken and (
                not os.path.lexists(path) or mark_on(path) == mark_for(photo)
            ):
                break
        taken.add(path.name.casefold())
        paths.append(path)
    return paths


def _grade(model: Model, job: tuple[Path, Path | None]) -> list[GradedItem] | TeasortError:
    try:
        return grade_photo(job[0], model, job[1])
    except TeasortError as error:
        return error
