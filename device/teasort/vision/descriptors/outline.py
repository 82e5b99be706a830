"""Outlines as evenly spaced points, and skeletons as the discs that fit inside them.

Everything is computed for a batch of items at once, since numpy's cost here is by the call.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from teasort.arrays import Array, Mask
from teasort.vision.cutout import SPAN_PX

POINTS = 160

_FINE_POINTS = 3 * POINTS
_INDEX = np.arange(POINTS)
_SMOOTHING = _FINE_POINTS * np.exp(-((np.fft.fftfreq(_FINE_POINTS, 1 / _FINE_POINTS) / 90) ** 2))


@dataclass(frozen=True)
class Outlines:
    """Lengths are in units of the item's span, and points are complex, running anticlockwise."""

    points: Array  # (items, POINTS), from the point farthest from the centre
    spectrum: Array  # (items, harmonics) Fourier coefficients of the unsmoothed outline
    spacing: Array  # (items, 1) between points
    thickness: Array  # (items, POINTS) radius of the largest disc inside that touches each point
    steps_across: Array  # (items, POINTS) along the outline to where that disc touches the far side

    def turning(self, steps: Array) -> Array:
        """The angle by which the outline turns at each point, looking `steps` points either way.

        `steps` is (items or 1, scales), and the result (items, scales, POINTS).
        """
        steps, here = steps[..., None], self.points[:, None]
        ahead, behind = along(self.points, _INDEX + steps) - here, here - along(self.points, _INDEX - steps)
        angle = np.angle(ahead * behind.conj())
        # At the tip of a bent needle the two sides swap over, and the angle would wrap.
        return np.where((angle < -2.6) & (self.steps_across[:, None] <= 2 * steps), np.float32(np.pi), angle)


def along(values: Array, places: Array) -> Array:
    """Each item's values, (items, POINTS), at its own places, which may run once past either end."""
    first = (3 * np.arange(len(values)) + 1) * POINTS
    return np.concatenate([values] * 3, axis=1).take(places + first.reshape(-1, *[1] * (places.ndim - 1)))


def trace_outlines(masks: Sequence[Mask]) -> Outlines:
    rings, perimeters = zip(*map(_trace, masks), strict=True)
    spectrum = np.fft.fft(rings) / _FINE_POINTS
    spectrum[:, 0] = 0
    points = np.fft.ifft(spectrum * _SMOOTHING)[:, :: _FINE_POINTS // POINTS].astype(np.complex64)
    return Outlines(points, spectrum, np.array(perimeters)[:, None] / POINTS, *_inner_discs(points))


def _trace(mask: Mask) -> tuple[Array, float]:
    doubled = cv2.threshold(cv2.resize(mask, None, fx=2, fy=2), 0.4 * mask.max(), 255, cv2.THRESH_BINARY)[1]
    contour = max(cv2.findContours(doubled, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], key=len)
    ring = (contour[::-1, 0] / (2 * SPAN_PX)).view(complex)[:, 0]
    start = np.abs(ring - ring.sum() / len(ring)).argmax()
    ring = ring.take(np.arange(start - 2, start + len(ring) + 3), mode="wrap")
    ring = (
        ring[:-4] + ring[1:-3] + ring[2:-2] + ring[3:-1] + ring[4:]
    ) / 5  # a staircase is longer than its slope
    travelled = np.zeros(len(ring))
    np.abs(ring[1:] - ring[:-1]).cumsum(out=travelled[1:])
    even = np.interp(np.arange(_FINE_POINTS) * (travelled[-1] / _FINE_POINTS), travelled, ring)
    return even, max(travelled[-1], 0.01)


def _inner_discs(points: Array) -> tuple[Array, Array]:
    """Grow a disc along each point's inward normal until it meets another point."""
    tangent = along(points, _INDEX[None] + 1) - along(points, _INDEX[None] - 1)
    inward = 1j * tangent / (np.abs(tangent) + np.float32(1e-9))
    x, y = points.real, points.imag
    square, one = x * x + y * y, np.ones_like(x)
    # Both are sums of a few products, so each is one small matrix product for all pairs of points.
    height = np.stack([inward.real, inward.imag, -(inward * points.conj()).real], 2) @ np.stack(
        [x, y, one], 1
    )
    # The constant keeps pixel-sized bumps from stopping a disc.
    height /= np.stack([x, y, square + np.float32(1e-4), one], 2) @ np.stack([-2 * x, -2 * y, one, square], 1)
    across = height.argmax(axis=2)
    curvature = 2 * np.take_along_axis(height, across[..., None], 2)[..., 0]
    steps = np.abs(across - _INDEX)
    return 1 / np.maximum(curvature, 2), np.minimum(steps, POINTS - steps)
