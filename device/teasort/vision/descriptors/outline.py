"""An item's outline as evenly spaced points, and its skeleton as the discs that fit inside it."""

from dataclasses import dataclass

import cv2
import numpy as np

from teasort.arrays import Array, Mask
from teasort.vision.cutout import SPAN_PX

POINTS = 160
FINE_POINTS = 4 * POINTS

_INDEX = np.arange(POINTS)
_HARMONIC = np.abs(np.fft.fftfreq(FINE_POINTS, 1 / FINE_POINTS))


@dataclass(frozen=True)
class Outline:
    """Lengths are in units of the item's span, and points are complex, running anticlockwise."""

    points: Array  # (POINTS,), from the point farthest from the centre
    spectrum: Array  # (FINE_POINTS,) Fourier coefficients of the unsmoothed outline
    perimeter: float
    thickness: Array  # (POINTS,) radius of the largest disc inside that touches each point
    detour: Array  # (POINTS,) the way along the outline to where that disc touches the far side

    def turning(self, steps: Array) -> Array:
        """(steps, POINTS): the angle by which the outline turns at each point, seen `steps` either way."""
        ahead = self.points.take(_INDEX + steps[:, None], mode="wrap") - self.points
        behind = self.points - self.points.take(_INDEX - steps[:, None], mode="wrap")
        angle = np.angle(ahead * behind.conj())
        # At the tip of a bent needle the two sides swap over, and the angle would wrap.
        return np.where((angle < -2.6) & (self.detour <= 2 * steps[:, None] * self.spacing), np.pi, angle)

    @property
    def spacing(self) -> float:
        return self.perimeter / POINTS


def trace_outline(mask: Mask) -> Outline:
    doubled = cv2.threshold(cv2.resize(mask, None, fx=2, fy=2), 100, 255, cv2.THRESH_BINARY)[1]
    contour = max(cv2.findContours(doubled, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], key=len)
    ring = contour[::-1, 0].astype(np.float64).view(complex)[:, 0] / (2 * SPAN_PX)
    ring = np.convolve(ring.take(np.arange(-2, len(ring) + 2), mode="wrap"), np.full(5, 0.2), "valid")
    ring -= ring.mean()
    ring = ring.take(np.arange(len(ring) + 1) + np.abs(ring).argmax(), mode="wrap")
    travelled = np.concatenate([[0], np.abs(np.diff(ring)).cumsum()])
    fine = np.interp(np.arange(FINE_POINTS) * (travelled[-1] / FINE_POINTS), travelled, ring)
    spectrum = np.fft.fft(fine) / FINE_POINTS
    points = np.fft.ifft(spectrum * FINE_POINTS * np.exp(-((_HARMONIC / 90) ** 2)))[::4].astype(np.complex64)
    thickness, steps_across = _inner_discs(points)
    perimeter = max(float(travelled[-1]), 1e-3)
    return Outline(points, spectrum, perimeter, thickness, steps_across * (perimeter / POINTS))


def _inner_discs(points: Array) -> tuple[Array, Array]:
    """Grow a disc along each point's inward normal until it meets another point."""
    tangent = points.take(_INDEX + 1, mode="wrap") - points.take(_INDEX - 1, mode="wrap")
    inward = 1j * tangent / (np.abs(tangent) + 1e-9)
    x, y = points.real[None] - points.real[:, None], points.imag[None] - points.imag[:, None]
    # The constant keeps pixel-sized bumps from stopping a disc.
    curvature = 2 * (x * inward.real[:, None] + y * inward.imag[:, None]) / (x * x + y * y + 1e-4)
    across = curvature.argmax(axis=1)
    steps = np.abs(across - _INDEX)
    return 1 / np.maximum(curvature[_INDEX, across], 2), np.minimum(steps, POINTS - steps)
