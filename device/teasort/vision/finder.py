"""Find items in two steps: a quick search of a reduced picture, then a close look at each region.

Photos and belt frames both come through here. They differ only in where the backdrop comes from
and in how much of the picture is searched.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from teasort.arrays import Array, Mask, Picture
from teasort.vision.backdrop import Backdrop, estimate_backdrop
from teasort.vision.cutout import Cutout, cut_out, whole_frame
from teasort.vision.geometry import Box, disc, outer_contours, rescale, square
from teasort.vision.segment import PAPER, Contrast, candidate_pixels, item_pixels, measure_contrast, ratio_to

SEARCH_SIDE_PX = 720
CLOSE_LOOK_SIDES_PX = (150, 200)

_SHORTEST_SHARE_OF_PHOTO = 0.018  # of its long side: 5 mm on A4
_SPECK_SHARE = 0.02  # of the area of a typical item in the same photo
_CRUMB_SHARE = 0.02  # of the area of the largest piece in the same region


@dataclass(frozen=True)
class Region:
    """Candidate pixels that hang together: as a rule one item and its shadow."""

    box: Box  # in picture pixels
    outline: Array  # (points, 2), in picture pixels


@dataclass(frozen=True)
class Item:
    """One thing found in a picture."""

    box: Box  # in picture pixels
    area_px: float
    centre_px: tuple[float, float]
    is_cut_off: bool
    patch: Picture  # the picture inside `box`, at the scale of the close look
    mask: Mask  # the item's own pixels in `patch`
    gains: tuple[float, ...]  # that undo the light on `patch`

    @property
    def is_whole_frame(self) -> bool:
        return self.mask.size == 0

    def layers(self) -> Array:
        """Four channels: the item in even light on black, then its mask."""
        return np.dstack([cv2.transform(self.patch, np.diag(self.gains)), self.mask]) & self.mask[..., None]

    def part(self, mask: Mask) -> "Item":
        """The piece of this item under a mask of the same shape as its own."""
        own, scale = Box(*cv2.boundingRect(mask)), self.mask.shape[1] / self.box.width
        return _item(self.patch, own, mask[own.slices], self.box, scale, self.is_cut_off, self.gains)

    def cut_out(self) -> Cutout:
        if self.is_whole_frame:
            return whole_frame(self.patch)
        return cut_out(self.patch, self.mask, self.gains)


def find_items(picture: Picture) -> list[Item]:
    """Every item on the sheet in a photo, from top to bottom."""
    rows, columns = picture.shape[:2]
    side_px = max(rows, columns)
    scale = min(1, SEARCH_SIDE_PX / side_px)
    reduced = rescale(picture, scale)
    backdrop = estimate_backdrop(reduced, (columns, rows))
    shortest_px = max(8, _SHORTEST_SHARE_OF_PHOTO * side_px)
    regions = find_regions(reduced, Box(0, 0, columns, rows), backdrop, shortest_px)
    items = [
        item for region in regions for item in look_closely(picture, region, backdrop, shortest_px, scale)
    ]
    if not items:
        return []
    areas_px = np.sort([item.area_px for item in items])
    typical_px = areas_px[areas_px.cumsum().searchsorted(areas_px.sum() / 2)]
    items = [item for item in items if item.area_px > _SPECK_SHARE * typical_px]
    return sorted(items, key=lambda item: (item.box.y, item.box.x))


def whole_frame_item(picture: Picture) -> Item:
    rows, columns = picture.shape[:2]
    no_mask = np.empty((0, 0), np.uint8)
    return Item(
        Box(0, 0, columns, rows), rows * columns, (columns / 2, rows / 2), False, picture, no_mask, ()
    )


def find_regions(reduced: Picture, window: Box, backdrop: Backdrop, shortest_px: float) -> list[Region]:
    """Search `reduced`, a small copy of the part of the picture inside `window`."""
    ratio = ratio_to(backdrop.under(window, reduced.shape), reduced)
    candidates = candidate_pixels(measure_contrast(ratio, backdrop.is_dark))
    if (sheet := backdrop.sheet_under(window, reduced.shape)) is not None:
        candidates &= sheet
    step_px = np.array([window.width / reduced.shape[1], window.height / reduced.shape[0]])
    regions = []
    # The dilation bridges a pale stem that the reduction has all but erased.
    for contour in outer_contours(cv2.dilate(candidates, square(2))):
        if (max(cv2.boundingRect(contour)[2:]) - 4) * step_px[0] >= shortest_px:
            outline = ((contour[:, 0] + 0.5) * step_px + (window.x, window.y)).astype(np.float32)
            regions.append(Region(Box(*cv2.boundingRect(outline)), outline))
    return regions


def look_closely(
    picture: Picture, region: Region, backdrop: Backdrop, shortest_px: float, least_scale: float
) -> list[Item]:
    """The items in one region. `least_scale` keeps the detail when shadows join many into one."""
    box = region.box.padded(3, picture)
    scale = max(least_scale, _close_look_scale(max(box.width, box.height)))
    patch = rescale(picture[box.slices], scale)
    bare = backdrop.under(box, patch.shape)
    contrast = measure_contrast(ratio_to(bare, patch), backdrop.is_dark)
    outline = ((region.outline - (box.x, box.y)) * scale).astype(np.int32)
    inside = cv2.fillPoly(np.zeros(patch.shape[:2], np.uint8), [outline], (255,))
    if (sheet := backdrop.sheet_under(box, patch.shape)) is not None:
        inside &= sheet
    pixels = item_pixels(contrast, inside)
    rim = _rim(box, picture, patch.shape, sheet)
    gains = backdrop.gains(bare)

    items = []
    for piece_box, mask in _without_shadows(_pieces(pixels, shortest_px * scale), contrast):
        contact_px = 0 if rim is None else cv2.countNonZero(mask & rim[piece_box.slices])
        is_table = contact_px**2 > 6 * cv2.countNonZero(mask)  # a sliver along the edge of the sheet
        if not is_table and _is_solid(mask, piece_box, contrast.ink, contrast.tint):
            is_cut_off = contact_px > 0.025 * max(mask.shape)  # a tip that grazes the edge has lost nothing
            items.append(_item(patch, piece_box, mask, box, scale, is_cut_off, gains))
    return items


def _item(
    patch: Picture, own: Box, mask: Mask, patch_box: Box, scale: float, is_cut_off: bool, gains: tuple[float, ...]
) -> Item:
    """The item at `own` in a patch, which shows `patch_box` of the picture at `scale`."""
    moments = cv2.moments(mask, binaryImage=True)
    centre_x = patch_box.x + (own.x + moments["m10"] / moments["m00"] + 0.5) / scale
    centre_y = patch_box.y + (own.y + moments["m01"] / moments["m00"] + 0.5) / scale
    x, y, width, height = own.scaled(1 / scale)
    box = Box(patch_box.x + x, patch_box.y + y, min(width, patch_box.width - x), min(height, patch_box.height - y))
    return Item(box, moments["m00"] / scale**2, (centre_x, centre_y), is_cut_off, patch[own.slices].copy(), mask, gains)


def _close_look_scale(side_px: int) -> float:
    """Large items are reduced for speed. Small ones are enlarged, to place their outline between pixels."""
    return min(2.5, float(np.clip(side_px, *CLOSE_LOOK_SIDES_PX)) / side_px)


def _pieces(pixels: Mask, shortest_px: float) -> list[tuple[Box, Mask]]:
    """Each connected piece that is more than a crumb, with its own mask."""
    contours = outer_contours(pixels)
    areas_px = [cv2.contourArea(contour) for contour in contours]
    pieces = []
    for contour, area_px in zip(contours, areas_px, strict=True):
        box = Box(*cv2.boundingRect(contour))
        if max(box.width, box.height) >= shortest_px and area_px > _CRUMB_SHARE * max(areas_px):
            own = np.zeros((box.height, box.width), np.uint8)
            cv2.drawContours(own, [contour], 0, (255,), cv2.FILLED, offset=(-box.x, -box.y))
            pieces.append((box, own & pixels[box.slices]))
    return pieces


def _without_shadows(pieces: list[tuple[Box, Mask]], contrast: Contrast) -> list[tuple[Box, Mask]]:
    """Drop a piece that is both paler and greyer than its neighbour: it is that neighbour's shadow."""
    if len(pieces) < 2:
        return pieces
    inks, tints = (
        np.array([cv2.mean(plane[box.slices], mask)[0] for box, mask in pieces])
        for plane in (contrast.ink, contrast.tint)
    )
    is_shadow = (inks < 0.75 * inks.max()) & (tints < 0.55 * tints.max())
    return [piece for piece, drop in zip(pieces, is_shadow, strict=True) if not drop]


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


def _is_solid(mask: Mask, box: Box, ink: Array, tint: Array) -> bool:
    """Whether a piece is a thing, and not a crease, a pencil mark or a soft shadow."""
    wider = box.padded(3, ink)
    steps = cv2.morphologyEx(ink[wider.slices], cv2.MORPH_GRADIENT, square(2))
    steps = steps[box.moved(-wider.x, -wider.y).slices]
    edge = mask & ~cv2.erode(mask, disc(1), borderValue=(0,))
    sharpness = cv2.mean(steps, edge)[0] / PAPER
    depth, colour = cv2.mean(ink[box.slices], mask)[0] / PAPER, cv2.mean(tint[box.slices], mask)[0] / 255
    is_faint_line = cv2.countNonZero(edge) > 0.5 * cv2.countNonZero(mask) and depth + 3 * colour < 0.45
    return sharpness > 0.1 and not is_faint_line
