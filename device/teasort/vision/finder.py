"""Find items in two steps: a quick search of a reduced picture, then a close look at each region.

Photos and belt frames both come through here. They differ only in where the backdrop comes from
and in how much of the picture is searched.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from teasort.arrays import Array, Mask, Picture
from teasort.errors import TeasortError
from teasort.limits import MOST_ITEMS
from teasort.vision.backdrop import Backdrop, estimate_backdrop
from teasort.vision.geometry import Box, disc, outer_contours, rescale, square
from teasort.vision.item import Item
from teasort.vision.pieces import solid_pieces
from teasort.vision.segment import Contrast, candidate_pixels, certain_pixels, item_pixels, measure_contrast

_SEARCH_SIDE_PX = 720
_SURELY_SHORT_PX = 130  # in the search
_CLOSE_LOOK_SIDES_PX = (150, 200)
_SHORTEST_PX = 8
_SHORTEST_SHARE_OF_PHOTO = 0.015  # of its long side: under 5 mm on A4
_SPECK_SHARE, _MARK_SHARE = 0.012, 0.2  # of the area of a typical item in the same photo


class FindingError(TeasortError):
    """The picture does not show items on a plain background."""


@dataclass(frozen=True)
class Region:
    """Candidate pixels that hang together: as a rule one item and its shadow."""

    box: Box  # in picture pixels
    outline: Array  # (points, 2), in picture pixels
    step_px: float  # the size of the search's pixels
    item_px: float  # about how long an item in it is: less than the region, when shadows join several


def find_items(picture: Picture) -> list[Item]:
    """Every item on the sheet in a photo, from top to bottom."""
    rows, columns = picture.shape[:2]
    if min(rows, columns) < _SHORTEST_PX:
        return []
    scale = min(1, _SEARCH_SIDE_PX / max(rows, columns))
    reduced = rescale(picture, scale)
    if (backdrop := estimate_backdrop(reduced, (columns, rows))) is None:
        raise FindingError("no plain background found; lay the items apart on a sheet of plain paper")
    if backdrop.is_leaf_green:
        raise FindingError("the background is as green as a leaf; lay the items apart on white paper")
    shortest_px = max(_SHORTEST_PX, _SHORTEST_SHARE_OF_PHOTO * max(rows, columns))
    regions = find_regions(reduced, Box(0, 0, columns, rows), backdrop, shortest_px)
    if len(regions) > MOST_ITEMS:
        raise FindingError(f"more than {MOST_ITEMS} items; photograph fewer at a time, on plain paper")
    items = [item for region in regions for item in look_closely(picture, region, backdrop, shortest_px)]
    return sorted(_without_specks(items), key=lambda item: (item.box.y, item.box.x))


def find_regions(reduced: Picture, window: Box, backdrop: Backdrop, shortest_px: float) -> list[Region]:
    """Search `reduced`, a small copy of the part of the picture inside `window`."""
    bare = backdrop.under(window, reduced.shape)
    contrast = measure_contrast(reduced, bare, backdrop.is_dark)
    candidates = candidate_pixels(contrast)
    if (sheet := backdrop.sheet_under(window, reduced.shape)) is not None:
        candidates &= sheet
    step_px = np.array([window.width / reduced.shape[1], window.height / reduced.shape[0]])
    regions = []
    # The dilation bridges a pale stem that the reduction has all but erased.
    for contour in outer_contours(cv2.dilate(candidates, square(2))):
        x, y, width, height = cv2.boundingRect(contour)
        if (max(width, height) - 4) * step_px[0] >= shortest_px:
            left, top, right, bottom = (
                np.rint([(x, y), (x + width, y + height)] * step_px).astype(int).ravel().tolist()
            )
            box = Box(window.x + left, window.y + top, right - left, bottom - top)
            item_px = _item_length(contrast, Box(x, y, width, height)) * step_px[0]
            regions.append(Region(box, (contour[:, 0] + 0.5) * step_px + window[:2], step_px[0], item_px))
    return regions


def look_closely(picture: Picture, region: Region, backdrop: Backdrop, shortest_px: float) -> list[Item]:
    box = region.box.padded(2, picture)
    # Large items are reduced for speed. Small ones are enlarged, to place their outline between pixels.
    scale = min(
        4, min(max(region.item_px, _CLOSE_LOOK_SIDES_PX[0]), _CLOSE_LOOK_SIDES_PX[1]) / region.item_px
    )
    patch = rescale(picture[box.slices], scale)
    bare = backdrop.under(box, patch.shape)
    contrast = measure_contrast(patch, bare, backdrop.is_dark)
    outline = np.rint((region.outline - box[:2]) * scale - 0.5).astype(np.int32)
    inside = cv2.fillPoly(np.zeros(patch.shape[:2], np.uint8), [outline], (255,))
    # The outline runs through the middles of the search's pixels; this takes it to their edges.
    inside = cv2.dilate(inside, square(1 + int(scale * region.step_px / 2)))
    if (sheet := backdrop.sheet_under(box, patch.shape)) is not None:
        inside &= sheet
    rim = _rim(box, picture, patch.shape, sheet)
    whole = Item(box, patch, inside, backdrop.gains(bare))

    items = []
    for piece in solid_pieces(item_pixels(contrast, inside, scale), contrast, shortest_px * scale):
        contact_px = 0 if rim is None else cv2.countNonZero(piece.mask & rim[piece.box.slices])
        is_table = contact_px**2 > 6 * cv2.countNonZero(piece.mask)  # a sliver along the edge of the sheet
        is_cut_off = contact_px > 0.025 * max(piece.mask.shape)  # a tip that grazes the edge has lost nothing
        if piece.is_green or not is_table:
            items.append(replace(whole.part(piece.box, piece.mask), tint=piece.tint, is_cut_off=is_cut_off))
    return items


def _item_length(contrast: Contrast, region: Box) -> float:
    """The length of a region or, if it is long for its thickness, that of a shoot so thick."""
    side_px = max(region.width, region.height)
    if side_px <= _SURELY_SHORT_PX:
        return side_px
    solid = np.pad(certain_pixels(contrast, region), 1)
    half_width_px = float(cv2.distanceTransform(solid, cv2.DIST_L2, cv2.DIST_MASK_3).max())
    return min(side_px, max(_SURELY_SHORT_PX, 11 * half_width_px))


def _rim(box: Box, picture: Picture, shape: tuple[int, ...], sheet: Mask | None) -> Mask | None:
    """The pixels of a patch that lie on the edge of the picture or of the sheet, if any do."""
    at_edge = (box.y == 0, box.bottom == picture.shape[0], box.x == 0, box.right == picture.shape[1])
    if sheet is None and not any(at_edge):
        return None
    rim = np.zeros(shape[:2], np.uint8) if sheet is None else cv2.dilate(~sheet, disc(1))
    for side, is_edge in zip((rim[0], rim[-1], rim[:, 0], rim[:, -1]), at_edge, strict=True):
        if is_edge:
            side[:] = 255
    return rim


def _without_specks(items: list[Item]) -> list[Item]:
    """Drop dust and, among coloured items, grey marks: pencil, or the edge of a hard shadow."""
    if not items:
        return []
    by_size = sorted(items, key=lambda item: item.area_px)
    covered_px = np.cumsum([item.area_px for item in by_size])
    typical = by_size[covered_px.searchsorted(covered_px[-1] / 2)]

    def is_speck(item: Item) -> bool:
        if item.tint >= 0.25 * typical.tint:
            return item.area_px < _SPECK_SHARE * typical.area_px
        is_line = item.area_px < 0.04 * max(item.box[2:]) ** 2
        return is_line or item.is_cut_off or item.area_px < _MARK_SHARE * typical.area_px

    return [item for item in items if not is_speck(item)]
