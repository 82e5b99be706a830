"""The parts of a tea shoot: leaf, bud and stalk. Positions and headings are complex numbers."""

from dataclasses import dataclass

import numpy as np

from teasort.arrays import Array
from teasort.simulation.drawing import Drawing, circle, wobble

_ALONG = np.linspace(0, 1, 49)
_SECTORS = 6


@dataclass(frozen=True)
class Leaf:
    base: complex
    heading: complex
    length: float
    width_ratio: float  # of the flat blade, to its length
    colour: Array
    bend_rad: float = 0.0
    wear: float = 0.0  # 0 is pressed flat and whole; 1 is withered, curled and bitten

    def point(self, along: float) -> complex:
        """Roughly where the midrib is, from 0 at the base to 1 at the tip."""
        return self.base + self.heading * along * self.length * np.exp(0.5j * self.bend_rad * along)

    def covers(self, point: complex) -> bool:
        along = abs(point - self.base) / self.length
        return abs(point - self.point(along)) < np.sin(np.pi * along) * self.width_ratio * self.length / 2 * (
            along < 1
        )


def draw_leaf(drawing: Drawing, leaf: Leaf, rng: np.random.Generator) -> None:
    """A blade as two halves hinged on the midrib, which fold, roll and tilt out of the plane."""
    wear = leaf.wear
    tilt = np.cos(np.clip(wear * (rng.normal(0, 0.45) + rng.normal(0, 0.7) * _ALONG**2), -1.3, 1.3))
    kinks = (0.03 + 0.22 * wear * rng.random()) * wobble(rng, _ALONG, 1.3)
    tip_curl = rng.normal(0, 0.15 + 0.7 * wear) * _ALONG**5
    heading = leaf.heading * np.exp(1j * (leaf.bend_rad * _ALONG + kinks + tip_curl))
    midrib = leaf.base + np.cumsum(heading * tilt) * leaf.length / len(_ALONG)
    half_width = _blade_profile(rng) * leaf.width_ratio * leaf.length / 2
    fold = rng.uniform(0, 0.35 + 0.75 * wear)
    roll = (0.15 + 0.6 * wear) * (rng.normal(0, 0.8) + rng.normal(0, 1.1) * (_ALONG - 0.5))
    teeth = (-1) ** np.arange(len(_ALONG)) * rng.uniform(0, 0.03)

    petiole = 1j * heading[:12] * leaf.length * rng.uniform(0.012, 0.024)
    spine = np.append(leaf.base, midrib[:11])
    drawing.fill(np.concatenate([spine + petiole, (spine - petiole)[::-1]]), leaf.colour)
    margins = []
    for side in (1, -1):
        ripple = (0.01 + 0.13 * wear * rng.random()) * wobble(rng, _ALONG, rng.uniform(2, 6))
        reach = half_width * np.cos(fold + side * roll) * (1 + ripple + teeth)
        reach += np.copysign(0.008 * leaf.length * (1 - _ALONG**4), reach)  # a blade on edge still shows
        margins.append(midrib + side * 1j * heading * reach)
        _draw_half(drawing, midrib, margins[-1], leaf.colour * np.exp(rng.normal(0, 0.14)), rng)
    drawing.trace(midrib[:-3], leaf.colour * rng.uniform(0.9, 1.5) + rng.uniform(0, 20))

    if rng.random() < 0.12 * wear + 0.02:
        for _ in range(rng.integers(1, 3)):
            bite = circle(0, leaf.length * leaf.width_ratio * rng.uniform(0.06, 0.26))
            drawing.fill(rng.choice(margins[rng.integers(2)][14:]) + bite * rng.uniform(0.7, 1.2, 14), None)
    if rng.random() < 0.12 * wear + 0.02:
        scorch = circle(midrib[rng.integers(16, 34)], half_width.max() * rng.uniform(0.1, 0.3))
        drawing.fill(scorch, np.array([25, 55, 105]) * rng.uniform(0.5, 1.3))


def draw_bud(
    drawing: Drawing,
    base: complex,
    heading: complex,
    length: float,
    widths: tuple[float, float],
    colour: Array,
    rng: np.random.Generator,
) -> None:
    """A furled spindle. `widths` are those at its foot and at its thickest."""
    foot_width, width = widths
    bend = rng.normal(0, 0.25) * _ALONG + rng.normal(0, 0.3) * _ALONG**4
    headings = heading * np.exp(1j * bend)
    axis = base + (np.cumsum(headings) - heading) * length / len(_ALONG)
    swell = np.sin(np.pi * _ALONG ** rng.uniform(0.6, 1.25)).clip(0) ** rng.uniform(0.6, 1.1)
    half_width = np.maximum(width * swell, foot_width * (1 - _ALONG**2)) / 2
    half_width *= 1 + 0.05 * wobble(rng, _ALONG, 2)
    _draw_rod(drawing, axis, 1j * headings * half_width, colour, rng)


def draw_stalk(
    drawing: Drawing,
    base: complex,
    heading: complex,
    length: float,
    widths: tuple[float, float],
    colour: Array,
    rng: np.random.Generator,
) -> tuple[complex, complex]:
    """One internode, tapering between `widths`. Returns the position and heading of its upper end."""
    along = _ALONG[::6]
    headings = heading * np.exp(1j * rng.normal(0, 0.16) * along)
    axis = base + (np.cumsum(headings) - heading) * length / (len(along) - 1)
    half_width = np.interp(along, (0, 1), widths) / 2
    _draw_rod(drawing, axis, 1j * headings * half_width, colour, rng)
    drawing.fill(circle(axis[-1], half_width[-1] * 1.05, 8), colour)
    return axis[-1], headings[-1]


def _blade_profile(rng: np.random.Generator) -> Array:
    """Width along a leaf, at most 1: a short petiole, an elliptic or obovate blade, a drawn-out tip."""
    petiole = rng.uniform(0.0, 0.11)
    along = np.clip((_ALONG - petiole) / (1 - petiole), 0, 1)
    width = np.sin(np.pi * along ** rng.uniform(0.78, 1.3)).clip(0) ** rng.uniform(0.65, 1.25)
    width *= 1 - rng.uniform(0, 0.5) * np.exp(-(((along - 0.93) / 0.09) ** 2))
    return np.maximum(width, rng.uniform(0.05, 0.11) * (_ALONG < 0.5))


def _draw_half(
    drawing: Drawing, midrib: Array, margin: Array, colour: Array, rng: np.random.Generator
) -> None:
    """Half a blade, puckered into sectors between its side veins."""
    drawing.fill(np.concatenate([midrib, margin[::-1]]), colour)
    pucker, lean = rng.uniform(0, 0.16), 4
    starts = np.arange(_SECTORS) * 6 + rng.integers(5, 9)
    for start in starts:
        sector = np.concatenate([midrib[start : start + 4], margin[start + lean + 3 : start + lean - 1 : -1]])
        drawing.fill(sector, colour * (1 + pucker * rng.uniform(-1.5, 0.5)))
    vein_ends = 0.8 * margin[starts + lean] + 0.2 * midrib[starts + lean]
    drawing.trace(np.stack([midrib[starts], vein_ends], axis=1), colour * rng.uniform(0.8, 1.25))


def _draw_rod(drawing: Drawing, axis: Array, radius: Array, colour: Array, rng: np.random.Generator) -> None:
    drawing.fill(np.concatenate([axis + radius, (axis - radius)[::-1]]), colour)
    shaded = np.concatenate([axis + radius, (axis + radius * rng.uniform(-0.3, 0.5))[::-1]])
    drawing.fill(shaded, colour * rng.uniform(0.55, 1.1))
