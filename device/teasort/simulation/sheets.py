"""Rendered phone photos: items on paper, under uneven and tinted light."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from teasort.arrays import Picture
from teasort.photos.classes import FOREIGN, TOUCHING
from teasort.simulation.debris import render_debris
from teasort.simulation.drawing import Sprite, mottling, pushed_together
from teasort.simulation.lighting import Shadow, with_shadow
from teasort.simulation.shoots import CLASSES, GRADES, render_shoot
from teasort.vision.geometry import Box


def render_item(kind: str, rng: np.random.Generator, length_px: float, wear: float) -> Sprite:
    """`kind` is one of CLASSES, or FOREIGN, or TOUCHING."""
    if kind == TOUCHING:
        kinds = rng.choice([*CLASSES, *GRADES, FOREIGN], 2)
        first, second = (render_item(k, rng, length_px * rng.uniform(0.5, 1), wear) for k in kinds)
        return pushed_together(first, second, rng)
    return render_debris(rng, length_px) if kind == FOREIGN else render_shoot(kind, rng, length_px, wear)


def render_sheet(kind: str, count: int, rng: np.random.Generator) -> tuple[Picture, list[Box]]:
    """A photo of `count` items of one class, from fresh to withered, near or far."""
    length_px = np.exp(rng.uniform(np.log(42), np.log(220)))
    sprites = [
        render_item(kind, rng, length_px * rng.uniform(0.8, 1), rng.beta(1.1, 1.7)) for _ in range(count)
    ]
    return photograph(sprites, rng)


def photograph(sprites: Sequence[Sprite], rng: np.random.Generator) -> tuple[Picture, list[Box]]:
    """Lay sprites out in rows and take their picture. Returns it, and the box of each."""
    size_px = max(max(sprite.opacity.shape) for sprite in sprites)
    cell_px, per_row = round(1.15 * size_px + 20), int(np.ceil(np.sqrt(len(sprites))))
    shape = (-(-len(sprites) // per_row) * cell_px, per_row * cell_px, 3)
    paper = np.full(shape, 235, np.uint8)
    shadow = _any_shadow(rng, size_px)
    boxes = []
    for index, sprite in enumerate(sprites):
        rows, columns = sprite.opacity.shape
        x_px = index % per_row * cell_px + (cell_px - columns) // 2
        y_px = index // per_row * cell_px + (cell_px - rows) // 2
        with_shadow(sprite, replace(shadow, tilt=complex(*rng.uniform(-2, 2, 2)))).lay(paper, x_px, y_px)
        boxes.append(Box(x_px, y_px, columns, rows))
    return _expose(paper, rng), boxes


def _any_shadow(rng: np.random.Generator, size_px: int) -> Shadow:
    """From the hard blue shadow of the sun to a soft one that the leaf has tinted."""
    reach_px = size_px * 0.075 * rng.random() ** 1.5
    depth = rng.uniform(0.05, 0.72)
    tint = rng.uniform(-0.12, 0.35)
    return Shadow(
        reach_px * np.exp(2j * np.pi * rng.random()),
        0.6 + reach_px * rng.uniform(0.1, 0.8),
        (depth * (1 + tint), depth, depth * (1 - rng.uniform(-0.1, 0.4) * tint)),
    )


def _expose(scene: Picture, rng: np.random.Generator) -> Picture:
    """The light, the lens, the sensor and the JPEG encoder of a phone."""
    unevenness = 1 + rng.uniform(0, 0.07) * mottling(rng, (16, 16), 3)
    light = unevenness[..., None] * rng.uniform(0.55, 1.0) * np.exp(rng.normal(0, 0.05, 3))
    light = cv2.resize(cv2.convertScaleAbs(light, alpha=200), scene.shape[1::-1])
    veil = rng.uniform(0, 60) * rng.random() ** 3  # flare, or a pane of glass
    picture = cv2.convertScaleAbs(scene, alpha=1 - veil / 235, beta=veil)
    picture = cv2.GaussianBlur(cv2.multiply(picture, light, scale=1 / 200), (0, 0), rng.uniform(0.3, 1.0))
    grain = rng.integers(0, 256, (picture.shape[0], 3 * picture.shape[1]), np.uint8).reshape(picture.shape)
    strength = rng.uniform(0.005, 0.04)
    picture = cv2.addWeighted(picture, 1, grain, strength, -128 * strength)
    crispness = rng.uniform(0, 2) * rng.random()
    picture = cv2.addWeighted(picture, 1 + crispness, cv2.GaussianBlur(picture, (5, 5), 1.2), -crispness, 0)
    encoded = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60, 97))])[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))
