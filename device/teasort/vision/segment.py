"""Tell an item's pixels from paper, shadow and glare.

Everything here works on a *ratio* picture: the picture divided by its bare backdrop, so that
uneven or tinted light is gone and bare backdrop has the level PAPER in all three channels.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from teasort.arrays import Array, Mask, Picture
from teasort.vision.geometry import disc, square

PAPER = 160  # leaves room above it for items that are lighter than the backdrop

_NOISE_FLOOR = 28  # added to divisors, so that noise in the dark is not taken for colour
_FAINT_TINT = 20
_FAINT_SHADE = 0.18 * PAPER


@dataclass(frozen=True)
class Contrast:
    """How each pixel differs from the backdrop, as uint8 planes."""

    tint: Array  # change of hue, which a shadow does not cause
    shade: Array  # loss of brightness, or gain on a dark backdrop
    ink: Array  # the change in whichever channel changed most: sharper than tint, which JPEG blurs


def ratio_to(bare: Picture, picture: Picture) -> Picture:
    return cv2.divide(picture, bare, scale=PAPER)


def measure_contrast(ratio: Picture, on_dark: bool) -> Contrast:
    blue, green, red = cv2.split(ratio)
    warm = cv2.max(green, red)
    high, low = cv2.max(warm, blue), cv2.min(cv2.min(green, red), blue)
    # Shadows lit by the sky are blue, and plants are not, so an excess of blue counts for little.
    colour = cv2.addWeighted(cv2.subtract(warm, low), 1, cv2.subtract(high, warm), 0.25, 0)
    tint = cv2.divide(colour, _plus(high, _NOISE_FLOOR), scale=255)
    if on_dark:
        gain = _plus(high, -PAPER)
        return Contrast(cv2.min(tint, cv2.add(gain, gain)), _plus(low, -PAPER), gain)
    return Contrast(tint, _plus(~high, PAPER - 255), _plus(~low, PAPER - 255))


def candidate_pixels(contrast: Contrast) -> Mask:
    """Pixels worth a closer look: all of every item, and some shadow too."""
    return _above(contrast.tint, _FAINT_TINT) | _above(contrast.shade, _FAINT_SHADE)


def item_pixels(contrast: Contrast, region: Mask) -> Mask:
    """The items within one region of candidate pixels, without their shadows."""
    candidates = candidate_pixels(contrast) & region
    strong_tint = _level(contrast.tint, candidates, 0.75)
    strong_ink = _level(contrast.ink, candidates, 0.6)
    if strong_tint > 2 * _FAINT_TINT:
        body = _above(contrast.tint, max(_FAINT_TINT, 0.42 * strong_tint))
        # Light that has come through a leaf tints its shadow, but the shadow stays the paler of the two.
        body &= _above(contrast.ink, 0.68 * strong_ink) | _above(contrast.tint, 0.7 * strong_tint)
        body |= _above(contrast.shade, 0.72 * PAPER) & _above(contrast.tint, 0.15 * strong_tint)
    else:
        body = _above(contrast.ink, 0.45 * strong_ink) | _above(contrast.tint, _FAINT_TINT)
    body |= _thin_stems(contrast, min(0.5 * _FAINT_TINT, 0.2 * strong_tint))
    return _fill_glints(_trim_halo(body & region, contrast.ink), contrast.ink)


def _thin_stems(contrast: Contrast, least_tint: float) -> Mask:
    """Lines that are too pale for the item's own threshold, but stand out from their two sides."""
    ridges = cv2.morphologyEx(contrast.ink, cv2.MORPH_TOPHAT, square(3))
    return _above(ridges, 0.12 * PAPER) & _above(contrast.tint, least_tint)


def _trim_halo(body: Mask, ink: Array) -> Mask:
    """Move the outline to where the edge is half way up, wherever colour has bled past it."""
    peak, foot = cv2.dilate(ink, square(2)), cv2.erode(ink, square(2))
    return body & (
        cv2.compare(ink, cv2.addWeighted(peak, 0.4, foot, 0.6, 0), cv2.CMP_GE) | cv2.erode(body, disc(2))
    )


def _fill_glints(body: Mask, ink: Array) -> Mask:
    """Close holes that are glare on a leaf, and keep those through which paper shows."""
    contours, tree = cv2.findContours(body, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    if not contours:
        return body
    tiny_px = 0.01 * cv2.countNonZero(body)
    for contour, parent in zip(contours, tree[0, :, 3], strict=True):
        if parent < 0:
            continue
        if cv2.contourArea(contour) > tiny_px:
            hole = cv2.drawContours(np.zeros_like(body), [contour], 0, (255,), cv2.FILLED) & ~body
            if _level(ink, hole, 0.5) < 0.3 * PAPER:
                continue
        cv2.drawContours(body, [contour], 0, (255,), cv2.FILLED)
    return body


def _above(plane: Array, level: float) -> Mask:
    return cv2.threshold(plane, level, 255, cv2.THRESH_BINARY)[1]


def _plus(plane: Array, amount: int) -> Array:
    return cv2.addWeighted(plane, 1, plane, 0, amount)


def _level(plane: Array, where: Mask, quantile: float) -> int:
    counts = cv2.calcHist([plane], [0], where, [256], [0, 256]).ravel().cumsum()
    return int(counts.searchsorted(quantile * counts[-1]))
