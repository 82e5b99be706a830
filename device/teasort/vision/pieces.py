"""Sort the pixels of a region into connected pieces, and keep those that are things."""

from dataclasses import dataclass

import cv2
import numpy as np

from teasort.arrays import Mask
from teasort.vision.geometry import Box, disc, outer_contours, square
from teasort.vision.segment import PAPER, Contrast

_CRUMB_SHARE = 0.02  # of the area of the largest piece in the same region


@dataclass(frozen=True)
class Piece:
    box: Box
    mask: Mask  # inside `box`
    ink: float  # mean contrast, from 0 to 1
    tint: float
    is_green: bool


def solid_pieces(pixels: Mask, contrast: Contrast, shortest_px: float) -> list[Piece]:
    contours = outer_contours(pixels)
    areas_px = [cv2.contourArea(contour) for contour in contours]
    least_px = _CRUMB_SHARE * max(areas_px, default=0)
    pieces = []
    for contour, area_px in zip(contours, areas_px, strict=True):
        box = Box(*cv2.boundingRect(contour))
        if max(box.width, box.height) >= shortest_px and area_px > least_px:
            mask = np.zeros((box.height, box.width), np.uint8)
            cv2.drawContours(mask, [contour], 0, (255,), cv2.FILLED, offset=(-box.x, -box.y))
            mask &= pixels[box.slices]
            planes = (contrast.ink, contrast.tint, contrast.greenness)
            ink, tint, greenness = (cv2.mean(plane[box.slices], mask)[0] for plane in planes)
            pieces.append(Piece(box, mask, ink / PAPER, tint / 255, greenness > 128 + 2 and tint > 50))
    return [piece for piece in pieces if not _is_shadow(piece, pieces) and _is_solid(piece, contrast)]


def _is_shadow(piece: Piece, neighbours: list[Piece]) -> bool:
    """A shadow that has come loose is both paler and greyer than what casts it."""
    return any(piece.ink < 0.75 * other.ink and piece.tint < 0.55 * other.tint for other in neighbours)


def _is_solid(piece: Piece, contrast: Contrast) -> bool:
    """A thing has a sharp edge, which a stain or a soft shadow has not, and more body than a crease."""
    if piece.tint > 0.25:
        return True
    wider = piece.box.padded(4, contrast.ink)
    steps = cv2.morphologyEx(contrast.ink[wider.slices], cv2.MORPH_GRADIENT, square(3))
    edge = piece.mask & ~cv2.erode(piece.mask, disc(1), borderValue=(0,))
    sharpness = cv2.mean(steps[piece.box.moved(-wider.x, -wider.y).slices], edge)[0] / PAPER
    is_line = cv2.countNonZero(edge) > 0.5 * cv2.countNonZero(piece.mask)
    return sharpness > 0.13 and not (is_line and piece.ink + 3 * piece.tint < 0.4)
