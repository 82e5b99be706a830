"""What a grader counts: the limbs of a shoot, and whether each is a leaf, a bud or the stem.

A limb runs from a tip of the outline to the nearest axil. Its length, width and bluntness tell
the three apart: a leaf swells, a bud tapers, and a stem keeps its width to a cut end.
"""

import numpy as np

from teasort.arrays import Array
from teasort.vision.descriptors.outline import POINTS, Outlines, along

_LIMBS = 7
_DESCRIBED_IN_FULL = 6
_STEPS = np.arange(1, POINTS // 2)
_NEIGHBOURS = np.arange(POINTS) + np.arange(-3, 4)[None, :, None]
_PROFILE_AT = np.array([0.025, 0.05, 0.1, 0.16, 0.24, 0.34])  # spans from the tip
_LENGTH_KNOTS = np.log([0.04, 0.1, 0.22, 0.45, 0.9])
_SLENDERNESS_KNOTS = np.log([0.08, 0.16, 0.3, 0.55])


def describe_limbs(outlines: Outlines) -> list[Array]:
    """The limbs in order of size, each measure in its own order, and a census by length and slenderness."""
    tips, sharpness, is_axil = _tips_and_axils(outlines)
    measures = _measure(outlines, tips, is_axil)
    presence = np.clip((sharpness - 0.75) / 0.7, 0, 1)[..., None]  # fades in, so a bump cannot flip a count
    table = presence * np.concatenate([np.ones_like(presence), sharpness[..., None], measures], axis=2)
    largest = np.argsort(-table[..., 4], axis=1, kind="stable")[:, :_DESCRIBED_IN_FULL]
    length, width = measures[..., 0], measures[..., 1]
    by_length = soft_bins(np.log(length), _LENGTH_KNOTS) * presence
    census = by_length.swapaxes(1, 2) @ soft_bins(np.log(width / length), _SLENDERNESS_KNOTS)
    return [
        table[np.arange(len(table))[:, None], largest],
        np.sort(table[..., 1:6], axis=1),
        census,
        table.sum(axis=1),
    ]


def soft_bins(values: Array, knots: Array) -> Array:
    """A new last axis, on which each value is shared between its two nearest knots."""
    index = np.arange(len(knots))
    return np.maximum(1 - np.abs(np.interp(values, knots, index)[..., None] - index), 0)


def _tips_and_axils(outlines: Outlines) -> tuple[Array, Array, Array]:
    """The sharpest convex points, their angles, and which points are the bottom of a notch."""
    reach = np.clip(0.045 / outlines.spacing, 1, 12)
    near, far = outlines.turning(reach.astype(int) + np.arange(2)).swapaxes(0, 1)
    bend = near + (far - near) * (reach % 1)
    around = along(bend, _NEIGHBOURS)
    peaks = bend * (bend >= around.max(axis=1))
    tips = np.argsort(-peaks, axis=1, kind="stable")[:, :_LIMBS]
    return tips, along(peaks, tips), (bend < -0.7) & (bend <= around[:, 2:5].min(axis=1))


def _measure(outlines: Outlines, tips: Array, is_axil: Array) -> Array:
    """(items, limbs, measures), starting with length, width and the root of the area."""
    sides = tips[:, None, :, None] + np.array([[_STEPS], [-_STEPS]])  # (items, 2, limbs, steps)
    ends = along(is_axil, sides)
    ends[..., -1] = True
    steps_to_axil = ends.argmax(axis=3)
    last, spacing = steps_to_axil.min(axis=1), outlines.spacing
    within = last[..., None] + 1 >= _STEPS

    left, right = along(outlines.points, sides).swapaxes(0, 1)
    chords, girth = np.abs(left - right), along(outlines.thickness, sides).sum(axis=1) * within
    first = np.arange(tips.size).reshape(tips.shape) * len(_STEPS)  # of each limb, in those arrays made flat
    widest, base = girth.argmax(axis=2), first + last
    width = girth.take(first + widest) + 1e-3
    tip, middle = along(outlines.points, tips), (left.take(base) + right.take(base)) / 2
    measures = [
        (last + 1) * spacing,
        width,
        np.sqrt(np.minimum(girth, chords).sum(axis=2) * spacing),
        (steps_to_axil.max(axis=1) + 1) * spacing,
        (widest + 1) / (last + 1),
        girth.take(base) / width,
        chords.take(base),
        np.abs(tip),
        np.abs(middle),
        np.abs(np.angle((tip - middle) * tip.conj())),
    ]
    stations = np.minimum(np.maximum(_PROFILE_AT / spacing - 0.5, 0).astype(int)[:, None], last[..., None])
    return np.concatenate([np.stack(measures, 2), np.sqrt(chords.take(first[..., None] + stations))], axis=2)
