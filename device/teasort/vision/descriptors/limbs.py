"""What a grader counts: the limbs of a shoot, and whether each is a leaf, a bud or the stem.

A limb runs from a tip of the outline to the nearest axil. Its length, width and bluntness tell
the three apart: a leaf swells, a bud tapers, and a stem keeps its width to a cut end.
"""

import numpy as np

from teasort.arrays import Array
from teasort.vision.descriptors.outline import POINTS, Outline

MOST_LIMBS = 7

_STEPS = np.arange(1, POINTS // 2)
_NEIGHBOURS = np.arange(POINTS)[:, None] + np.arange(-3, 4)
_PROFILE_AT = np.array([0.025, 0.05, 0.1, 0.16, 0.24, 0.34])  # spans from the tip
_LENGTH_KNOTS = np.log([0.04, 0.1, 0.22, 0.45, 0.9])
_SLENDERNESS_KNOTS = np.log([0.08, 0.16, 0.3, 0.55])


def describe_limbs(outline: Outline) -> Array:
    tips, sharpness, bend = _find_tips(outline)
    limbs = _measure(outline, tips, bend)
    presence = np.clip((sharpness - 0.75) / 0.7, 0, 1)  # fades in, so that a bump cannot flip a count
    length, width, area = limbs[:, :3].T

    table = np.zeros((MOST_LIMBS, limbs.shape[1] + 2))
    table[: len(tips)] = np.column_stack([np.ones(len(tips)), sharpness, limbs]) * presence[:, None]
    by_size = table[np.argsort(-table[:, 4], kind="stable")]
    slenderness = width / length
    census = (soft_bins(np.log(length), _LENGTH_KNOTS).T * presence) @ soft_bins(
        np.log(slenderness), _SLENDERNESS_KNOTS
    )
    return np.concatenate(
        [
            by_size[:6].ravel(),
            np.sort(table[:, 1:6], axis=0).ravel(),
            census.ravel(),
            table.sum(axis=0),
            [area @ area],
        ]
    )


def soft_bins(values: Array, knots: Array) -> Array:
    """(values, knots): each value shared between its two nearest knots."""
    place = np.interp(values, knots, np.arange(len(knots)))
    return np.maximum(1 - np.abs(place[:, None] - np.arange(len(knots))), 0)


def _find_tips(outline: Outline) -> tuple[Array, Array, Array]:
    """The sharpest convex points and their angles, and how the outline bends everywhere."""
    reach = np.clip(0.045 / outline.spacing, 1, 12)
    near, far = outline.turning(np.array([int(reach), int(reach) + 1]))
    bend = near + (far - near) * (reach % 1)
    is_peak = bend >= bend.take(_NEIGHBOURS, mode="wrap").max(axis=1)
    tips = np.flatnonzero(is_peak)
    tips = tips[np.argsort(-bend[tips], kind="stable")[:MOST_LIMBS]]
    return tips, bend[tips], bend


def _measure(outline: Outline, tips: Array, bend: Array) -> Array:
    """One row for each limb, starting with its length, its width and the root of its area."""
    rows = np.arange(len(tips))
    sides = np.stack([tips[:, None] + _STEPS, tips[:, None] - _STEPS]) % POINTS
    is_axil = (bend < -0.7) & (bend <= bend.take(_NEIGHBOURS[:, 2:5], mode="wrap").min(axis=1))
    ends = is_axil[sides]
    ends[..., -1] = True
    steps_to_axil = ends.argmax(axis=2)
    last = steps_to_axil.min(axis=0)
    within = last[:, None] + 1 >= _STEPS

    left, right = outline.points[sides]
    chords = np.abs(left - right)
    girth = outline.thickness[sides].mean(axis=0) * 2
    widest = (girth * within).argmax(axis=1)
    length = (last + 1) * outline.spacing
    area = (np.minimum(girth, chords) * within).sum(axis=1) * outline.spacing
    profile_steps = np.minimum(np.rint(_PROFILE_AT / outline.spacing).astype(int), len(_STEPS)) - 1
    profile_steps = np.minimum(profile_steps.clip(0), last[:, None])
    tip_points = outline.points[tips]
    middle = (left[rows, last] + right[rows, last]) / 2
    pointing = (tip_points - middle) * tip_points.conj()
    return np.column_stack(
        [
            length,
            girth[rows, widest] + 1e-3,
            np.sqrt(area),
            (steps_to_axil.max(axis=0) + 1) * outline.spacing,
            (widest + 1) / (last + 1),
            girth[rows, last] / (girth[rows, widest] + 1e-3),
            chords[rows, last],
            np.abs(tip_points),
            np.abs(middle),
            np.abs(np.angle(pointing)),
            np.sqrt(chords[rows[:, None], profile_steps]),
        ]
    )
