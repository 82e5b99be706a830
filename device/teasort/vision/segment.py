"""Tell an item's pixels from paper, shadow and glare.

The picture is first divided by its bare backdrop, so that uneven or tinted light is gone and bare
backdrop has the level PAPER in all three channels. Thresholds then follow each item's own strength.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from teasort.arrays import Array, Mask, Picture
from teasort.vision.geometry import Box, disc, outer_contours, square

PAPER = 160  # leaves room above it for items that are lighter than the backdrop

_NOISE_FLOOR = 28  # added to divisors, so that noise in the dark is not taken for colour
_DARKEST_DIVISOR = 80
_LONGEST_FAINT_PX, _LONGEST_BRUISE_PX = 5, 9
_MOST_MENDED_PIECES = 40
_FAINT_TINT = 20
_FAINT_SHADE = 0.18 * PAPER


@dataclass(frozen=True)
class Contrast:
    """How each pixel differs from the backdrop, as uint8 planes."""

    tint: Array  # change of hue, which a shadow does not cause
    shade: Array  # loss of brightness, or gain on a dark backdrop
    ink: Array  # the change in whichever channel changed most: sharper than tint, which JPEG blurs
    blueness: Array
    greenness: Array  # green less red, with 128 for none
    on_dark: bool


def measure_contrast(picture: Picture, bare: Picture, on_dark: bool) -> Contrast:
    if on_dark:  # dividing by a black cloth would magnify its noise
        lift = max(0, _DARKEST_DIVISOR - round(min(cv2.mean(bare)[:3])))
        picture, bare = _plus(picture, lift), _plus(bare, lift)
    blue, green, red = cv2.split(cv2.divide(picture, bare, scale=PAPER))
    warm = cv2.max(green, red)
    high, low = cv2.max(warm, blue), cv2.min(cv2.min(green, red), blue)
    blueness, greenness = cv2.subtract(high, warm), cv2.addWeighted(green, 1, red, -1, 128)
    # Shadows lit by the sky are blue, and plants are not, so an excess of blue counts for little.
    colour = cv2.addWeighted(cv2.subtract(warm, low), 1, blueness, 0.25, 0)
    tint = cv2.divide(colour, _plus(high, _NOISE_FLOOR), scale=255)
    if on_dark:
        tint &= _above(high, PAPER)  # what is darker still in every channel is a shadow, whatever its hue
        return Contrast(
            tint, _plus(low, -PAPER), cv2.max(_plus(high, -PAPER), colour), blueness, greenness, True
        )
    return Contrast(tint, _plus(~high, PAPER - 255), _plus(~low, PAPER - 255), blueness, greenness, False)


def candidate_pixels(contrast: Contrast) -> Mask:
    """Pixels worth a closer look: all of every item, and some shadow too."""
    return _above(contrast.tint, _FAINT_TINT) | _above(contrast.shade, _FAINT_SHADE)


def certain_pixels(contrast: Contrast, box: Box) -> Mask:
    """Pixels in a box that few shadows could explain."""
    return _above(contrast.tint[box.slices], 2 * _FAINT_TINT) | _above(
        contrast.shade[box.slices], 0.55 * PAPER
    )


def item_pixels(contrast: Contrast, region: Mask, enlargement: float) -> Mask:
    """The items within one region of candidate pixels, without their shadows."""
    no_sky_shadow = ~_above(contrast.blueness, 4)
    candidates = candidate_pixels(contrast) & region
    if cv2.countNonZero(sunlit := candidates & no_sky_shadow) > 0.25 * cv2.countNonZero(candidates):
        candidates = sunlit
    strong_tint, strong_ink = _level(contrast.tint, candidates, 0.75), _level(contrast.ink, candidates, 0.6)
    if strong_tint > 2 * _FAINT_TINT:
        body = _coloured_body(contrast, region, strong_tint, strong_ink)
    else:
        body = _above(contrast.ink, 0.45 * strong_ink) | _above(
            contrast.tint, min(_FAINT_TINT, max(10, 0.5 * strong_tint))
        )

    # A stem can be too pale or too thin to show its colour, and still stand out from its two sides.
    ridges = cv2.morphologyEx(contrast.ink, cv2.MORPH_TOPHAT, square(3))
    is_tinted = _above(contrast.tint, min(0.7 * _FAINT_TINT, 0.27 * strong_tint))
    body |= ((_above(ridges, 0.12 * PAPER) & is_tinted) | _above(ridges, 0.33 * PAPER)) & no_sky_shadow
    body = _smooth(_trim_halo(body & region, contrast.ink))
    faint = _above(ridges, 0.07 * PAPER) | _above(contrast.ink, 0.5 * strong_ink)
    reach_px = max(_LONGEST_FAINT_PX, round(2.5 * enlargement))
    if _mend_breaks(body, faint & no_sky_shadow & _above(contrast.tint, 0.15 * strong_tint), reach_px):
        bruised = _above(contrast.ink, 0.8 * strong_ink) & no_sky_shadow
        _mend_breaks(body, bruised & _above(_wide_ridges(contrast), 0.3 * PAPER), _LONGEST_BRUISE_PX)
    return _fill_glints(body, contrast.ink, 0.36 * strong_ink)


def _coloured_body(contrast: Contrast, region: Mask, strong_tint: int, strong_ink: int) -> Mask:
    tint, ink = contrast.tint, contrast.ink
    body = _above(tint, max(_FAINT_TINT, 0.42 * strong_tint))
    if contrast.on_dark:
        return body | _above(contrast.shade, 0.3 * PAPER)  # with its glints
    is_green = _level(contrast.greenness, body & region, 0.6) > 128 + 2
    if not is_green and strong_ink < 0.62 * PAPER:  # as pale as a shadow, like a bean: only hue can tell
        return _above(tint, 0.7 * _FAINT_TINT)
    # Light that has come through a leaf tints its shadow, but the shadow is the paler of the two.
    vivid = _above(tint, 0.7 * strong_tint)
    body &= _above(ink, 0.68 * strong_ink) | vivid
    body |= _above(contrast.shade, 0.72 * PAPER) & _above(tint, 0.15 * strong_tint)
    if is_green:
        # Beside a green leaf, dull brown is shadow too, unless it is as narrow as a stalk.
        stalks = _above(_wide_ridges(contrast), 0.3 * PAPER)
        body &= _above(contrast.greenness, 128) | vivid | stalks
    # Sheen takes the colour out of a leaf, and would leave a crack in its outline.
    return body | (cv2.morphologyEx(body, cv2.MORPH_CLOSE, square(2)) & _above(ink, 0.55 * strong_ink))


def _smooth(body: Mask) -> Mask:
    """Even out the fringe that noise and JPEG leave. A line two pixels wide survives it."""
    return _above(cv2.GaussianBlur(body, (7, 7), 1.3), 118)


def _wide_ridges(contrast: Contrast) -> Array:
    return cv2.morphologyEx(contrast.ink, cv2.MORPH_TOPHAT, square(6))


def _mend_breaks(body: Mask, bridges: Mask, reach_px: int) -> bool:
    """Add the `bridges` that are within reach of two pieces. Returns whether there were pieces to join."""
    contours = [contour for contour in outer_contours(body) if len(contour) > 5]
    if not 1 < len(contours) < _MOST_MENDED_PIECES:
        return False
    near_one, near_two = np.zeros_like(body), np.zeros_like(body)
    for contour in contours:
        box = Box(*cv2.boundingRect(contour)).padded(reach_px, body)
        near = np.zeros((box.height, box.width), np.uint8)
        near = cv2.dilate(
            cv2.drawContours(near, [contour], 0, (255,), cv2.FILLED, offset=(-box.x, -box.y)),
            square(reach_px),
        )
        near_two[box.slices] |= near_one[box.slices] & near
        near_one[box.slices] |= near
    body |= near_two & bridges
    return True


def _trim_halo(body: Mask, ink: Array) -> Mask:
    """Move the outline to where the edge is half way up, wherever colour has bled past it."""
    peak, foot = cv2.dilate(ink, square(2)), cv2.erode(ink, square(2))
    return body & (
        cv2.compare(ink, cv2.addWeighted(peak, 0.4, foot, 0.6, 0), cv2.CMP_GE) | cv2.erode(body, disc(2))
    )


def _fill_glints(body: Mask, ink: Array, least_ink: float) -> Mask:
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
            if _level(ink, hole, 0.5) < least_ink:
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
