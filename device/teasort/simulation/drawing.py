"""Flat shapes in the complex plane, and the sprites that they are painted into."""

from dataclasses import dataclass, field
from functools import cache

import cv2
import numpy as np

from teasort.arrays import Array, Mask, Picture
from teasort.vision.geometry import Box, rescale

_OVERSAMPLING = 2
_SUBPIXEL_BITS = 3
_MOTTLE_SIDE_PX = 1024


@dataclass(frozen=True)
class Sprite:
    """An item seen from above, in a box that fits it tightly."""

    colour: Picture  # already multiplied by `opacity`
    opacity: Mask

    @classmethod
    def from_layers(cls, layers: Array) -> "Sprite":
        """From four channels: colour multiplied by opacity, then opacity."""
        box = Box(*cv2.boundingRect((layers[..., 3] > 64).astype(np.uint8)))
        layers = layers[box.slices]
        return cls(cv2.cvtColor(layers, cv2.COLOR_BGRA2BGR), cv2.extractChannel(layers, 3))

    @property
    def layers(self) -> Array:
        return np.dstack([self.colour, self.opacity])


def pushed_together(first: Sprite, second: Sprite, rng: np.random.Generator) -> Sprite:
    """Two items that have slid together from any side, until they meet or overlap a little."""
    turns = int(rng.integers(4))
    over, under = (np.rot90(sprite.layers, turns) for sprite in (first, second))
    rows, columns = over.shape[:2]
    both = np.pad(under, ((rows, rows), (columns, columns), (0, 0)))
    row = round(rows + (len(under) - rows) / 2 + rng.uniform(-0.35, 0.35) * max(rows, len(under)))
    solid, in_the_way = over[..., 3] > 127, both[row : row + rows, :, 3] > 127
    steps = np.arange(0, both.shape[1] - columns, 2)
    overlaps_px = np.array([np.count_nonzero(solid & in_the_way[:, step : step + columns]) for step in steps])
    wanted_px = 6 + rng.random() ** 3 * 0.15 * min(solid.sum(), np.count_nonzero(under[..., 3] > 127))
    column = steps[np.argmax(overlaps_px >= min(wanted_px, overlaps_px.max()))]
    window = both[row : row + rows, column : column + columns]
    window[:] = window * (1 - over[..., 3:] / 255) + over
    return Sprite.from_layers(np.ascontiguousarray(np.rot90(both, -turns)))


@dataclass(frozen=True)
class _Stroke:
    paths: Array  # (paths, points), complex
    colour: Array | None  # None rubs out
    is_line: bool


@dataclass
class Drawing:
    """Strokes in any unit of length, painted in the order in which they were added."""

    strokes: list[_Stroke] = field(default_factory=list)

    def fill(self, outline: Array, colour: Array | None) -> None:
        self.strokes.append(_Stroke(outline[None], colour, is_line=False))

    def trace(self, paths: Array, colour: Array) -> None:
        self.strokes.append(_Stroke(np.atleast_2d(paths), colour, is_line=True))

    def paint(self, rng: np.random.Generator, length_px: float, mottle: float, gloss: float) -> Sprite:
        """Paint at a random angle, so that the longest dimension is `length_px`."""
        turn = np.exp(2j * np.pi * rng.random())
        points = turn * np.concatenate([s.paths.ravel() for s in self.strokes if s.colour is not None])
        length = np.ptp((points[::3, None] * np.exp(1j * np.linspace(0, np.pi, 12))).real, axis=0).max()
        scale = _OVERSAMPLING * length_px / length
        corner = complex(points.real.min(), points.imag.min()) * scale - (4 + 4j)
        rows, columns = (2 * int(np.ptp(axis) * scale / 2 + 5) for axis in (points.imag, points.real))
        layers = np.zeros((rows, columns, 4), np.uint8)
        for stroke in self.strokes:
            placed = (stroke.paths * (turn * scale) - corner) * 2**_SUBPIXEL_BITS
            paths = list(placed.view(float).astype(np.int32).reshape(len(placed), -1, 2))
            colour = (0, 0, 0, 0) if stroke.colour is None else (*stroke.colour.tolist(), 255)
            if stroke.is_line:
                width_px = max(1, round(length_px / 120))
                cv2.polylines(layers, paths, False, colour, width_px, shift=_SUBPIXEL_BITS)
            else:
                cv2.fillPoly(layers, paths, colour, shift=_SUBPIXEL_BITS)
        sprite = Sprite.from_layers(rescale(layers, 1 / _OVERSAMPLING))
        return _weather(sprite, rng, mottle, gloss)


def circle(centre: complex, radius: float, points: int = 14) -> Array:
    return centre + radius * np.exp(2j * np.pi * np.arange(points) / points)


def wobble(rng: np.random.Generator, along: Array, waves: float) -> Array:
    """A smooth random curve of about unit size, with some `waves` crests as `along` goes from 0 to 1."""
    rates, phases = waves * rng.uniform(0.5, 1.5, (3, 1)), rng.random((3, 1))
    return np.sin(2 * np.pi * (rates * along + phases)).sum(axis=0) * 0.6


def mottling(rng: np.random.Generator, shape: tuple[int, ...], blotches: float) -> Array:
    """Smooth noise of unit spread, with about `blotches` of them along the longer side."""
    rows, columns = (max(2, round(blotches * side / max(shape[:2]))) for side in shape[:2])
    y, x = rng.integers(_MOTTLE_SIDE_PX - max(rows, columns), size=2)
    return cv2.resize(
        _noise()[y : y + rows, x : x + columns], (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC
    )


@cache
def _noise() -> Array:
    return np.random.default_rng(0).standard_normal((_MOTTLE_SIDE_PX,) * 2, dtype=np.float32)


def _weather(sprite: Sprite, rng: np.random.Generator, mottle: float, gloss: float) -> Sprite:
    """Add the light and shade of an uneven surface, and its glints."""
    shape = sprite.opacity.shape
    broad, fine = mottling(rng, shape, rng.uniform(4, 9)), mottling(rng, shape, rng.uniform(20, 50))
    light = cv2.convertScaleAbs(
        cv2.addWeighted(broad, mottle, fine, mottle * rng.uniform(0.2, 0.8), 1), alpha=128
    )
    colour = cv2.multiply(sprite.colour, cv2.cvtColor(light, cv2.COLOR_GRAY2BGR), scale=1 / 128)
    if gloss > 0:
        sheen = np.clip(broad + 0.6 * fine - 1, 0, 1.5) * gloss
        glints = cv2.convertScaleAbs(sheen * cv2.erode(sprite.opacity, np.ones((3, 3), np.uint8)))
        colour = cv2.add(colour, cv2.cvtColor(glints, cv2.COLOR_GRAY2BGR))
    return Sprite(cv2.min(colour, cv2.cvtColor(sprite.opacity, cv2.COLOR_GRAY2BGR)), sprite.opacity)
