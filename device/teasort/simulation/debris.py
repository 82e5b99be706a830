"""What comes in with the leaf and is no grade of tea: stalks, scraps, dead matter, stones, litter."""

import numpy as np

from teasort.arrays import Array
from teasort.simulation.drawing import Drawing, Sprite, circle, wobble
from teasort.simulation.organs import Leaf, draw_leaf, draw_stalk
from teasort.simulation.shoots import hsv_colour, leaf_colour


def render_debris(rng: np.random.Generator, length_px: float) -> Sprite:
    drawing = Drawing()
    kinds = (_stalk, _stalk, _scrap, _dead_leaf, _stone, _coin, _litter, _string)
    kinds[rng.integers(len(kinds))](drawing, rng)
    return drawing.paint(rng, length_px, mottle=rng.uniform(0.03, 0.25), gloss=rng.uniform(0, 0.2))


def _brown(rng: np.random.Generator) -> Array:
    return hsv_colour(rng.uniform(0, 32), rng.uniform(0.45, 0.9), rng.uniform(0.15, 0.6))


def _any_colour(rng: np.random.Generator) -> Array:
    return hsv_colour(rng.uniform(150, 400), rng.uniform(0, 1), rng.uniform(0.1, 0.65))


def _stalk(drawing: Drawing, rng: np.random.Generator) -> None:
    colour = leaf_colour(rng) if rng.random() < 0.7 else _brown(rng)
    internodes = rng.choice((1, 1, 2, 3))
    width = np.exp(rng.uniform(np.log(0.025), np.log(0.17 / internodes**0.7)))
    position, heading = 0j, 1 + 0j
    for node in range(internodes):
        widths = (width, width * rng.uniform(0.85, 1.05))
        position, heading = draw_stalk(drawing, position, heading, 1 / internodes, widths, colour, rng)
        if node < internodes - 1:  # the stub of a stripped leaf
            stub = heading * np.exp(1j * (-1) ** node * rng.uniform(0.4, 1))
            draw_stalk(drawing, position, stub, rng.uniform(0.03, 0.2), (0.7 * width,) * 2, colour, rng)
        heading *= np.exp(1j * rng.normal(0, 0.2))
        width = widths[1]


def _ragged_outline(rng: np.random.Generator, corners: int, roughness: float) -> Array:
    angles = (np.arange(corners) + rng.uniform(-0.4, 0.4, corners)) * 2 * np.pi / corners
    points = np.exp(1j * angles) * rng.uniform(0.65, 1.1, corners)
    along = np.linspace(0, 1, 60, endpoint=False)
    outline = np.interp(along, np.arange(corners) / corners, points, period=1)
    outline *= 1 + roughness * wobble(rng, along, 9)
    return outline.real + 1j * outline.imag * rng.uniform(0.3, 1)


def _scrap(drawing: Drawing, rng: np.random.Generator) -> None:
    colour = leaf_colour(rng) if rng.random() < 0.6 else _brown(rng)
    drawing.fill(_ragged_outline(rng, int(rng.integers(4, 9)), rng.uniform(0.04, 0.16)), colour)


def _dead_leaf(drawing: Drawing, rng: np.random.Generator) -> None:
    colour = hsv_colour(rng.uniform(0, 20), rng.uniform(0.5, 0.9), rng.uniform(0.15, 0.6))
    draw_leaf(drawing, Leaf(0, 1, 1, rng.uniform(0.2, 0.5), colour, rng.normal(0, 0.7), wear=1.3), rng)


def _stone(drawing: Drawing, rng: np.random.Generator) -> None:
    colour = hsv_colour(rng.uniform(10, 50), rng.uniform(0, 0.4), rng.uniform(0.15, 0.55))
    drawing.fill(_ragged_outline(rng, int(rng.integers(7, 14)), 0.015), colour)


def _coin(drawing: Drawing, rng: np.random.Generator) -> None:
    colour = hsv_colour(rng.uniform(20, 60), rng.uniform(0, 0.7), rng.uniform(0.25, 0.6))
    squash = rng.uniform(0.8, 1)
    for radius, shade in ((1, 0.8), (0.9, 1), (rng.uniform(0.2, 0.6), rng.uniform(0.8, 1.2))):
        ring = circle(0, radius, 48)
        drawing.fill(ring.real + 1j * squash * ring.imag, colour * shade)


def _litter(drawing: Drawing, rng: np.random.Generator) -> None:
    corners = np.array([0, 1, 1 + 1j, 1j]) + rng.normal(0, 0.06, 4)
    outline = np.interp(np.arange(0, 4, 0.25), np.arange(4), corners, period=4)
    drawing.fill(outline.real + 1j * outline.imag * rng.uniform(0.05, 1), _any_colour(rng))


def _string(drawing: Drawing, rng: np.random.Generator) -> None:
    along = np.linspace(0, 1, 60)
    headings = np.exp(1j * rng.uniform(0.1, 1.3) * wobble(rng, along, rng.uniform(0.5, 2)))
    axis, radius = np.cumsum(headings) / len(along), 1j * headings * rng.uniform(0.008, 0.02)
    drawing.fill(np.concatenate([axis + radius, (axis - radius)[::-1]]), _any_colour(rng))
