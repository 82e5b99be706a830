"""Follow one thing through the view, for the belt's direction and speed and the encoder's pitch."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from teasort.arrays import Array, Picture
from teasort.calibration.bare_belt import BareBelt
from teasort.calibration.bench import PATIENCE_S, READY, Film
from teasort.calibration.operator import RefusedError
from teasort.line.layout import Direction
from teasort.vision.geometry import Box, outer_contours, square

_REDUCTION = 4
_STANDS_OUT_LEVELS = 70  # more than the sheen of a seam
_SMALLEST_SHARE = 0.04  # of the picture's long side
_LEAST_MATCH = 0.7
_LEAST_CROSSING = 0.25  # of the view
_STANDING_S = 3
_MOST_ASKEW_DEG = 2
_MOST_SLIP = 0.01  # of the way across


class Travel(NamedTuple):
    direction: Direction
    px_per_s: float
    px_per_pulse: float | None


class _Fix(NamedTuple):
    exposed_s: float
    corner: complex  # of the template in the picture, as x + 1j * y


def measure_travel(film: Film, bare: BareBelt, has_encoder: bool) -> Travel:
    fixes, template = _follow(film, bare)
    rows, columns = bare.picture.shape[:2]
    places = np.array([fix.corner for fix in fixes])
    # A rolling shutter sees each row at its own moment.
    times_s = np.array([fix.exposed_s for fix in fixes]) + film.readout_s * (
        (places.imag + len(template) / 2) / rows - 0.5
    )
    way = places[-1] - places[0]
    headings: dict[Direction, complex] = {"right": 1, "left": -1, "down": 1j, "up": -1j}
    direction = max(headings, key=lambda name: (way / headings[name]).real)
    along_px = (places / headings[direction]).real
    if len(fixes) < 3 or np.ptp(along_px) < _LEAST_CROSSING * (rows if headings[direction].imag else columns):
        raise RefusedError(
            "it did not ride across the view; run the belt, and lay it flat upstream of the camera"
        )
    if (askew_deg := abs(np.angle(way / headings[direction], deg=True))) > _MOST_ASKEW_DEG:
        raise RefusedError(
            f"the belt runs {askew_deg:.1f} degrees askew in the picture; turn the camera, and start again"
        )
    px_per_s = float(np.polyfit(times_s - times_s[0], along_px, 1)[0])
    return Travel(direction, px_per_s, _px_per_pulse(film, times_s, along_px) if has_encoder else None)


def _px_per_pulse(film: Film, times_s: Array, along_px: Array) -> float:
    ticks = np.array(film.ticks).reshape(-1, 2)
    is_between = (times_s >= ticks[:, 0].min(initial=math.inf)) & (
        times_s <= ticks[:, 0].max(initial=-math.inf)
    )
    if is_between.sum() < 3:
        raise RefusedError("the encoder gave no pulses while the belt ran; check its wheel and encoder.pin")
    pulses = np.interp(times_s[is_between], *ticks.T)
    line = np.polyfit(pulses - pulses[0], along_px[is_between], 1)
    if np.abs(np.polyval(line, pulses - pulses[0]) - along_px[is_between]).max() > _MOST_SLIP * np.ptp(
        along_px
    ):
        raise RefusedError(
            "the encoder and the picture do not keep in step; check that neither wheel nor target slips"
        )
    return float(line[0])


def _follow(film: Film, bare: BareBelt) -> tuple[list[_Fix], Array]:
    """From the first frame that shows a whole thing, until that thing starts to leave."""
    reduced_bare, first_s = _reduce(bare.picture[bare.box.slices]), None
    for exposed_s, picture in film.shots:
        if first_s is None:
            first_s = exposed_s
            print(READY, flush=True)
        if box := _whole_thing(_reduce(picture[bare.box.slices]), reduced_bare):
            box = box.scaled(_REDUCTION).moved(bare.box.x, bare.box.y)
            template, fixes = _grey(picture[box.slices]), [_Fix(exposed_s, complex(box.x, box.y))]
            break
        if exposed_s > first_s + PATIENCE_S:
            raise RefusedError(
                f"nothing came wholly into view for {PATIENCE_S} s; it must lie clear of the belt's edges"
            )
    else:
        raise RefusedError("nothing passes through the view in this recording")
    for exposed_s, picture in film.shots:
        first, last = fixes[0], fixes[-1]
        velocity = (last.corner - first.corner) / max(last.exposed_s - first.exposed_s, 1e-9)
        expected = last.corner + velocity * (exposed_s - last.exposed_s)
        is_leaving = not (
            0 <= expected.real <= picture.shape[1] - box.width
            and 0 <= expected.imag <= len(picture) - box.height
        )
        is_standing = (
            exposed_s > first.exposed_s + _STANDING_S and abs(last.corner - first.corner) < _REDUCTION
        )
        if (
            is_leaving
            or is_standing
            or (corner := _locate(_grey(picture), template, expected, len(fixes) > 1)) is None
        ):
            break
        fixes.append(_Fix(exposed_s, corner))
    return fixes, template


def _whole_thing(belt: Picture, bare: Picture) -> Box | None:
    stands_out = (cv2.absdiff(belt, bare).max(axis=2) > _STANDS_OUT_LEVELS).view(np.uint8)
    rows, columns = stands_out.shape
    for contour in outer_contours(cv2.dilate(cv2.medianBlur(stands_out, 3), square(2))):
        box = Box(*cv2.boundingRect(contour))
        is_inside = box.x > 0 and box.y > 0 and box.right < columns and box.bottom < rows
        if is_inside and max(box[2:]) > _SMALLEST_SHARE * max(rows, columns):
            return box
    return None


def _locate(grey: Array, template: Array, expected: complex, is_near: bool) -> complex | None:
    """Roughly in a reduced picture, and then to a fraction of a pixel."""
    place = Box(round(expected.real), round(expected.imag), *template.shape[::-1])
    window = place.padded(max(place[2:]) // 4 if is_near else max(grey.shape) // 3, grey)
    rough = cv2.matchTemplate(_reduce(grey[window.slices]), _reduce(template), cv2.TM_CCOEFF_NORMED)
    x, y = cv2.minMaxLoc(rough)[3]
    window = place._replace(x=window.x + _REDUCTION * x, y=window.y + _REDUCTION * y).padded(
        2 * _REDUCTION, grey
    )
    if window.width < place.width + 2 or window.height < place.height + 2:
        return None
    match = cv2.matchTemplate(grey[window.slices], template, cv2.TM_CCOEFF_NORMED)
    _, best, _, (x, y) = cv2.minMaxLoc(match)
    if best < _LEAST_MATCH or not (0 < x < match.shape[1] - 1 and 0 < y < len(match) - 1):
        return None
    return complex(
        window.x + x + _peak(*match[y, x - 1 : x + 2]), window.y + y + _peak(*match[y - 1 : y + 2, x])
    )


def _peak(before: float, top: float, after: float) -> float:
    return (after - before) / (2 * (2 * top - before - after) + 1e-9)


def _reduce(picture: Array) -> Array:
    rows, columns = (side // _REDUCTION for side in picture.shape[:2])
    return cv2.resize(
        picture[: rows * _REDUCTION, : columns * _REDUCTION], (columns, rows), interpolation=cv2.INTER_AREA
    )


def _grey(picture: Picture) -> Array:
    return cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
