"""The printed target: a chessboard small enough for a narrow belt, and the scale that it gives."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from teasort.arrays import Array, Picture
from teasort.calibration.operator import RefusedError
from teasort.errors import TeasortError
from teasort.files import replacing
from teasort.line.health import edge_width_px
from teasort.vision.geometry import Box

SQUARES = (9, 6)
SQUARE_MM = 8
PATTERN_MM = SQUARES[0] * SQUARE_MM

_PAGE_MM, _PAGE_PX_PER_MM = (210, 297), 20
_CHECK_PX = 12  # for a square, when the pattern is compared with what was printed
_MOST_TILT = 0.02  # difference in scale between two sides
_MOST_WARP = 0.03  # of a square, by which a corner may be out of place
_SOFTEST_PX, _SOFTEST_MM = 4, 1.0


def draw_target(square_px: int) -> Array:
    """Grey, with a white border of one square."""
    squares = np.indices(SQUARES[::-1]).sum(axis=0) % 2 * 255
    return np.pad(squares, 1, constant_values=255).astype(np.uint8).repeat(square_px, 0).repeat(square_px, 1)


def write_target(path: Path) -> None:
    if path.suffix.lower() != ".pdf":
        raise TeasortError(f"{path}: the target's name must end in .pdf")
    mm = _PAGE_PX_PER_MM
    page, card = (
        Image.new("1", (_PAGE_MM[0] * mm, _PAGE_MM[1] * mm), 1),
        Image.fromarray(draw_target(SQUARE_MM * mm)),
    )
    left, top = (page.width - card.width) // 2, 70 * mm
    page.paste(card, (left, top))
    pen = ImageDraw.Draw(page)
    pen.rectangle((left, top, left + card.width, top + card.height), outline=0, width=2)
    text = (
        "teasort calibration target\n\nPrint at 100% on stiff, matt paper, and cut just inside the line.\n"
        f"The pattern should be {PATTERN_MM} mm long. Measure it: calibrate will ask."
    )
    pen.multiline_text(
        (page.width // 2, 30 * mm), text, 0, ImageFont.load_default(5 * mm), "ma", 2 * mm, "center"
    )
    with replacing(path) as scratch:
        page.save(scratch, "PDF", resolution=25.4 * mm, title="teasort calibration target")


def measure_scale(picture: Picture, pattern_mm: float) -> float:
    """Millimetres for each pixel."""
    grey, inner = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), (SQUARES[0] - 1, SQUARES[1] - 1)
    is_found, found = cv2.findChessboardCornersSB(
        grey, inner, flags=cv2.CALIB_CB_EXHAUSTIVE | cv2.CALIB_CB_ACCURACY
    )
    if not is_found:
        raise RefusedError("no whole target is in view; uncover it, and check that it is lit and in focus")
    corners, grid = (
        found.reshape(-1, 2),
        np.mgrid[1 : SQUARES[0], 1 : SQUARES[1]].T.reshape(-1, 2).astype(np.float32),
    )
    to_picture = cv2.findHomography(grid, corners)[0]
    _require_uncovered(grey, to_picture)
    fitted = cv2.perspectiveTransform(grid[None], to_picture)[0]
    points = (fitted @ (1, 1j)).reshape(inner[::-1])
    sides_px = np.abs(
        [
            *(points[[0, -1], -1] - points[[0, -1], 0]) / (inner[0] - 1),
            *(points[-1, [0, -1]] - points[0, [0, -1]]) / (inner[1] - 1),
        ]
    )
    if np.abs(fitted - corners).max() > _MOST_WARP * sides_px.mean() + 0.5:
        raise RefusedError("the target is curled; press it flat")
    if np.ptp(sides_px) > _MOST_TILT * sides_px.mean():
        raise RefusedError("the target looks tilted; lay it flat, and point the camera straight down")
    mm_per_px = float(pattern_mm / SQUARES[0] / sides_px[:2].mean())  # along the side that was measured
    if (blur_px := edge_width_px(picture, Box(*cv2.boundingRect(corners)))) > max(
        _SOFTEST_PX, _SOFTEST_MM / mm_per_px
    ):
        raise RefusedError(
            f"the target is out of focus: its edges are {blur_px:.1f} pixels wide; focus the lens"
        )
    return mm_per_px


def _require_uncovered(grey: Array, to_picture: Array) -> None:
    """A leaf can hide a part of the pattern and leave all its corners to be found, slightly out of place."""
    size = (SQUARES[0] * _CHECK_PX, SQUARES[1] * _CHECK_PX)
    to_squares = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, _CHECK_PX]])
    flat = cv2.warpPerspective(
        grey, to_picture @ to_squares, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    )
    squares = flat.reshape(SQUARES[1], _CHECK_PX, SQUARES[0], _CHECK_PX)[:, 3:-3, :, 3:-3].transpose(
        0, 2, 1, 3
    )
    is_odd = np.indices(SQUARES[::-1]).sum(axis=0) % 2 == 1
    odd, even = squares[is_odd], squares[~is_odd]
    contrast = abs(np.median(odd) - np.median(even))
    if any(
        (np.abs(same - np.median(same)) > 0.3 * contrast).mean(axis=(1, 2)).max() > 0.25
        for same in (odd, even)
    ):
        raise RefusedError("a part of the target is covered, shaded or shiny; clear it")
