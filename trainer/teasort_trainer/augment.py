"""Further views of an item, and pairs of items pushed together."""

import cv2
import numpy as np

from teasort.arrays import Array
from teasort.simulation.drawing import Sprite, mottling, pushed_together
from teasort.vision.cutout import SIDE_PX, Cutout, cut_out, whole_frame
from teasort.vision.geometry import rescale
from teasort.vision.item import Item


def another_view(item: Item, rng: np.random.Generator, raggedness: float = 0) -> Cutout:
    """The item as another camera might see it: smaller, softer, noisier, a little askew.

    `raggedness` frays its outline, as glare and shadow do.
    """
    side_px = max(item.patch.shape[:2])
    scale = min(1, rng.uniform(110, 240) / side_px)
    patch = cv2.GaussianBlur(rescale(item.patch, scale), (0, 0), rng.uniform(0.1, 0.7))
    grain = rng.standard_normal(patch.shape, dtype=np.float32) * rng.uniform(0, 2.5)
    patch = cv2.add(patch, grain, dtype=cv2.CV_8U)
    light = np.exp(rng.normal(0, 0.04) + rng.normal(0, 0.01, 3))
    if item.is_whole_frame:
        top, left, bottom, right = (rng.uniform(0, 0.08, 4) * np.tile(patch.shape[:2], 2)).astype(int)
        patch = patch[top : patch.shape[0] - bottom, left : patch.shape[1] - right]
        patch = np.ascontiguousarray(patch[:: rng.choice((-1, 1)), :: rng.choice((-1, 1))])
        return whole_frame(cv2.transform(patch, np.diag(light)))
    layers = np.dstack([patch, rescale(item.mask, scale)])
    layers = _warp(layers, np.eye(2) + rng.normal(0, 0.025, (2, 2)), round(1.3 * max(patch.shape[:2])))
    mask = cv2.extractChannel(layers, 3)
    if raggedness:
        patches = np.clip(mottling(rng, mask.shape, 5), 0, 1.5) * raggedness * rng.uniform(0.5, 2)
        push_x, push_y = (patches * mottling(rng, mask.shape, rng.uniform(14, 40)) for _ in range(2))
        y, x = np.indices(mask.shape, np.float32)
        mask = cv2.remap(mask, x + push_x, y + push_y, cv2.INTER_LINEAR)
    mask = cv2.threshold(mask, rng.uniform(100, 155), 255, cv2.THRESH_BINARY)[1]
    if not mask.any():
        return item.cut_out()
    return cut_out(np.ascontiguousarray(layers[..., :3]), mask, tuple(item.gains * light))


def spun(cutout: Cutout, rng: np.random.Generator) -> Cutout:
    """Mirrored and turned. A round item has no true pose, and a network must be shown that."""
    layers = np.dstack([cutout.picture, cutout.mask])[:: rng.choice((-1, 1)), :: rng.choice((-1, 1))]
    if cutout.mask.all():
        layers = np.rot90(layers, int(rng.integers(4)))
    elif rng.random() < 0.6:
        layers = _warp(
            layers, cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), 1)[:, :2], SIDE_PX, cv2.INTER_CUBIC
        )
    return Cutout(np.ascontiguousarray(layers[..., :3]), np.ascontiguousarray(layers[..., 3]))


def touching_pair(first: Item, second: Item, rng: np.random.Generator) -> Cutout:
    """Two items pushed together. They are resampled no more than single ones, or blur would mark them."""
    sprites = [
        Sprite.from_layers(rescale(item.layers(), rng.uniform(110, 200) / max(item.mask.shape)))
        for item in (first, second)
    ]
    pair = pushed_together(sprites[0], sprites[1], rng)
    on_white = cv2.add(pair.colour, cv2.cvtColor(~pair.opacity, cv2.COLOR_GRAY2BGR))
    return cut_out(on_white, cv2.threshold(pair.opacity, 64, 255, cv2.THRESH_BINARY)[1])


def _warp(layers: Array, matrix: Array, side_px: int, interpolation: int = cv2.INTER_LINEAR) -> Array:
    """Apply a 2x2 matrix about the centre, onto a square of white."""
    shift = (side_px - 1) / 2 - matrix @ (np.array(layers.shape[1::-1]) - 1) / 2
    placed = np.column_stack([matrix, shift])
    return cv2.warpAffine(
        layers, placed, (side_px, side_px), None, interpolation, borderValue=(255, 255, 255, 0)
    )
