"""What the bare paper or belt looks like at every point, and where the sheet ends."""

from dataclasses import dataclass

import cv2
import numpy as np

from teasort.arrays import Array, Mask, Picture
from teasort.vision.geometry import Box, disc, outer_contours, rescale, square

THUMBNAIL_SIDE_PX = 224
WHITE = 235  # the level that bare white paper is corrected to

_LOG_LEVEL = np.log(np.arange(256, dtype=np.float32) + 16)  # the offset keeps noise in the dark small
_WHITENESS = (295.0 - np.arange(256)) ** 3  # by how far the darkest channel is from white
_LEAST_PLAIN_SHARE = 0.08
_SAME_PAPER_LOG = 0.13
_STRONGEST_CAST = 1.6  # between channels; past this the paper is coloured, not the light


@dataclass(frozen=True)
class Backdrop:
    """The background of a picture of `size_px` (width, height), held at a low resolution."""

    colour: Picture
    size_px: tuple[int, int]
    is_dark: bool = False  # items are lighter than it
    sheet: Array | None = None  # corners of the sheet in picture pixels, when a table shows around it

    def under(self, box: Box, shape: tuple[int, ...]) -> Picture:
        """The bare background inside `box`, sampled at `shape`."""
        across = self.colour.shape[1] / self.size_px[0]
        down = self.colour.shape[0] / self.size_px[1]
        # The field is smooth, so warp a few samples and stretch them: warping costs ten times more.
        columns, rows = max(2, round(across * box.width)), max(2, round(down * box.height))
        step_x, step_y = across * box.width / columns, down * box.height / rows
        to_field = np.array(
            [[step_x, 0, box.x * across + step_x / 2 - 0.5], [0, step_y, box.y * down + step_y / 2 - 0.5]]
        )
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        samples = cv2.warpAffine(self.colour, to_field, (columns, rows), None, flags, cv2.BORDER_REPLICATE)
        return cv2.resize(samples, (shape[1], shape[0]))

    def sheet_under(self, box: Box, shape: tuple[int, ...]) -> Mask | None:
        """The part of `box` that is on the sheet, sampled at `shape`; None if there is no table."""
        if self.sheet is None:
            return None
        corners = (self.sheet - (box.x, box.y)) * (shape[1] / box.width, shape[0] / box.height) - 0.5
        return _polygon_mask(corners, shape)

    @property
    def is_leaf_green(self) -> bool:
        blue, green, red = cv2.mean(self.colour)[:3]
        return green > 1.15 * red and green > 1.5 * blue

    def gains(self, bare: Picture) -> tuple[float, ...]:
        """What to multiply B, G and R by, where the background looks like `bare`, to undo the light."""
        if self.is_dark:
            return (1.0, 1.0, 1.0)  # a dark cloth is no white reference
        levels = [max(level, 1.0) for level in cv2.mean(bare)[:3]]
        brightest = max(levels)
        cast = brightest / min(levels)
        trust = min(1.0, max(0.0, 1 - (cast - _STRONGEST_CAST) / 0.4))
        return tuple(WHITE / brightest * (brightest / level) ** trust for level in levels)


def estimate_backdrop(picture: Picture, size_px: tuple[int, int] | None = None) -> Backdrop | None:
    """Find the sheet in a picture, if it shows one, and fill in its colour under the items.

    `picture` may be a reduced copy of an original of `size_px`.
    """
    size_px = size_px or (picture.shape[1], picture.shape[0])
    thumbnail = rescale(picture, min(1, THUMBNAIL_SIDE_PX / max(picture.shape[:2])))
    smooth = cv2.medianBlur(thumbnail, 3)  # without ruled lines and the weave of a cloth
    log = cv2.LUT(smooth, _LOG_LEVEL)
    plain = _plain_pixels(log)
    regions = cv2.connectedComponents(plain, connectivity=4)[1]
    if (sheet := _likeliest_sheet(thumbnail, regions)) is None:
        return None
    paper = _spread(sheet, regions, smooth, log)
    colour, corners = fill_in(smooth, paper, detail_px=4), _sheet_corners(paper)
    if (shaded := _shaded_paper(np.where(paper, 0, regions), log, colour, corners)).any():
        paper |= shaded
        colour, corners = _fill_from_nearest(smooth, paper), _sheet_corners(paper)
    return Backdrop(
        colour,
        size_px,
        _items_are_lighter(thumbnail, colour, corners),
        None if corners is None else (corners + 0.5) * np.divide(size_px, thumbnail.shape[1::-1]),
    )


def fill_in(picture: Picture, known: Mask, detail_px: int) -> Picture:
    """A smooth field through the known pixels: each gap takes its colour from ever wider surroundings."""
    weighted = cv2.bitwise_and(cv2.cvtColor(picture, cv2.COLOR_BGR2BGRA), (255,) * 4, mask=known)
    levels = [rescale(weighted.astype(np.float32), 1 / detail_px)]
    while max(levels[-1].shape[:2]) > 1:
        levels.append(cv2.pyrDown(levels[-1]))
    field = levels.pop()
    for level in reversed(levels):
        field = level + 0.02 * cv2.resize(field, level.shape[1::-1])
        field /= np.maximum(field[..., 3:], 1e-12) / 255
    field = cv2.resize(cv2.blur(field, (3, 3)), picture.shape[1::-1])
    return np.maximum(cv2.convertScaleAbs(field[..., :3]), 1)


def _largest_channel(values: Array) -> Array:
    blue, green, red = cv2.split(values)
    return cv2.max(cv2.max(blue, green), red)


def _plain_pixels(log: Array) -> Mask:
    steps = _largest_channel(cv2.morphologyEx(log, cv2.MORPH_GRADIENT, square(1)))
    grain = float(np.sort(sample := steps[::4, ::4].ravel())[len(sample) // 3])
    return (steps < np.clip(3 * grain, 0.05, 0.14)).astype(np.uint8) * 255


def _likeliest_sheet(thumbnail: Picture, regions: Array) -> Mask | None:
    """The plain region that is largest, whitest and most central. Region 0 is all that is not plain."""
    rows, columns = regions.shape
    centrality = np.outer(np.hanning(rows) + 0.3, np.hanning(columns) + 0.3)
    whiteness = _WHITENESS.take(_largest_channel(~thumbnail))
    merit = np.bincount(regions.ravel(), (centrality * whiteness).ravel())
    merit[np.bincount(regions.ravel()) < _LEAST_PLAIN_SHARE * regions.size] = merit[0] = 0
    return (regions == merit.argmax()).view(np.uint8) * 255 if merit.any() else None


def _spread(sheet: Mask, regions: Array, thumbnail: Picture, log: Array) -> Mask:
    """Add the paper that creases and stems fence off, and drop what a blurred edge let in."""
    difference = log - cv2.LUT(fill_in(thumbnail, sheet, detail_px=16), _LOG_LEVEL)
    darkening = -_largest_channel(difference)
    is_paper_hued = (regions > 0) & (_largest_channel(-difference) - darkening < _SAME_PAPER_LOG)
    is_match = is_paper_hued & (np.abs(darkening) < 1.5 * _SAME_PAPER_LOG)
    # A plain region that is paper in good part is paper throughout, however the light falls off.
    sizes = np.bincount(regions.ravel())
    is_paper = np.bincount(regions[is_match], minlength=len(sizes)) > 0.3 * sizes
    paper = (is_paper.take(regions) | (sheet > 0)) & is_paper_hued & (darkening < 0.5)
    return paper.view(np.uint8) * 255 if paper.any() else sheet


def _shaded_paper(regions: Array, log: Array, colour: Picture, corners: Array | None) -> Mask:
    """Paper under a hard shadow: grey and plain, and either reaching onto the sheet or with tea on it."""
    shaded = np.zeros(regions.shape, np.uint8)
    large = np.flatnonzero(np.bincount(regions.ravel())[1:] > 0.02 * regions.size) + 1
    if not large.size:
        return shaded
    blue, green, red = cv2.split(log - cv2.LUT(colour, _LOG_LEVEL))
    on_sheet = np.ones(regions.shape, bool) if corners is None else _polygon_mask(corners, regions.shape) > 0
    rim = cv2.erode(on_sheet.view(np.uint8), square(1), borderValue=0) < on_sheet
    is_leafy = ~on_sheet & (green > blue + 0.2) & (green > red + 0.03)
    is_grey = (np.abs(green - blue) < 0.2) & (np.abs(green - red) < 0.15) & (green > -1.1)
    for region in large:
        own = (regions == region) & is_grey
        if not own.any():
            continue
        enclosed = _polygon_mask(cv2.convexHull(cv2.findNonZero(own.view(np.uint8))), own.shape) > 0
        reaches_in = (own & on_sheet).sum() > 0.02 * own.size and (own & rim).sum() > 0.02 * rim.sum()
        if reaches_in or (enclosed & is_leafy).sum() > 0.001 * own.size:
            shaded[own] = 255
    return shaded


def _fill_from_nearest(picture: Picture, known: Mask) -> Picture:
    """Unlike `fill_in`, this keeps the edge of a shadow sharp."""
    nearest = cv2.distanceTransformWithLabels(~known, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)[1]
    return np.maximum(cv2.medianBlur(picture[known > 0][nearest - 1], 5), 1)


def _polygon_mask(corners: Array, shape: tuple[int, ...]) -> Mask:
    return cv2.fillConvexPoly(np.zeros(shape[:2], np.uint8), np.rint(corners).astype(np.int32), (255,))


def _sheet_corners(paper: Mask) -> Array | None:
    """The outline of the sheet, or None when paper runs to the edge of the picture all round."""
    pieces = outer_contours(cv2.morphologyEx(paper, cv2.MORPH_OPEN, disc(1))) or outer_contours(paper)
    largest = max(map(cv2.contourArea, pieces))
    hull = cv2.convexHull(np.vstack([piece for piece in pieces if cv2.contourArea(piece) >= 0.005 * largest]))
    rows, columns = paper.shape
    if cv2.contourArea(hull) > 0.998 * (rows - 1) * (columns - 1):
        return None
    corners = hull[:, 0].astype(np.float64)
    # Where the sheet runs off the picture, so does its outline.
    return corners - 2 * (corners == 0) + 2 * (corners == (columns - 1, rows - 1))


def _items_are_lighter(thumbnail: Picture, colour: Picture, corners: Array | None) -> bool:
    on_sheet = None if corners is None else _polygon_mask(corners, colour.shape)
    item, bare = _largest_channel(thumbnail), _largest_channel(colour)
    lighter = cv2.mean(cv2.subtract(item, cv2.convertScaleAbs(bare, alpha=1.3, beta=10)), on_sheet)[0]
    darker = cv2.mean(cv2.subtract(cv2.convertScaleAbs(bare, alpha=0.7, beta=-5), item), on_sheet)[0]
    return lighter > darker
