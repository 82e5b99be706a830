"""The `shape` descriptor: outline, skeleton, limbs, colour and texture.

No feature depends on the item's angle, handedness or size in the picture.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from teasort.arrays import Array, Mask
from teasort.vision.cutout import SPAN_PX, Cutout
from teasort.vision.descriptors.limbs import describe_limbs, soft_bins
from teasort.vision.descriptors.outline import POINTS, Outlines, trace_outlines
from teasort.vision.descriptors.surface import describe_hue, describe_surface
from teasort.vision.geometry import Box, outer_contours

_TURNING_STEPS = np.array([[1, 2, 4, 8, 16, 28]])
_RANKS = np.rint(np.array([0, 0.03, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97, 1]) * (POINTS - 1)).astype(int)
_ROUGHNESS_BANDS = np.array([8, 12, 18, 27, 40, 60, 90, 135])
_THICKNESS_KNOTS = np.log([0.008, 0.016, 0.03, 0.055, 0.1, 0.18])
_DETOUR_KNOTS = np.log([0.06, 0.15, 0.35, 0.8, 1.8])
_BLADE_LEVELS = (0.25, 0.42, 0.65)
_BLADES = 4
_PROFILE_STATIONS = np.array([0.02, 0.05, 0.1, 0.17, 0.25, 0.37, 0.5, 0.63, 0.75, 0.83, 0.9, 0.95, 0.98])


def describe(cutouts: Sequence[Cutout]) -> Array:
    return np.hstack([_geometry(cutouts), [describe_surface(cutout) for cutout in cutouts]])


def describe_silhouette(cutouts: Sequence[Cutout]) -> Array:
    """`shape` with the mean hue in place of the surface: the part of it that a renderer gets right."""
    return np.hstack([_geometry(cutouts), [describe_hue(cutout) for cutout in cutouts]])


def _geometry(cutouts: Sequence[Cutout]) -> Array:
    masks = [c.mask[Box(*cv2.boundingRect(c.mask)).padded(1, c.mask).slices] for c in cutouts]
    outlines = trace_outlines(masks)
    parts = [
        np.array(list(map(_proportions, masks, outlines.points, POINTS * outlines.spacing[:, 0]))),
        np.array(list(map(_blades, masks))),
        *_margin(outlines),
        *_skeleton(outlines),
        *describe_limbs(outlines),
    ]
    return np.concatenate([part.reshape(len(masks), -1) for part in parts], axis=1)


def _proportions(mask: Mask, points: Array, perimeter: float) -> list[float]:
    polygon = points.view(np.float32).reshape(-1, 2)
    hull = cv2.convexHull(polygon)
    moments = cv2.moments(mask)
    mass = moments["m00"]
    area = mass / 255 / SPAN_PX**2
    along, across = (math.sqrt(moments[key] / mass + 0.1) for key in ("mu20", "mu02"))
    widths_px = cv2.reduce(mask, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S)[0] / 255
    length_px, width_px = len(widths_px), float(widths_px.max())
    ratios = (
        area,
        perimeter,
        area / (cv2.contourArea(hull) + 1e-4),
        area / (cv2.contourArea(polygon) + 1e-4),
        perimeter / (cv2.arcLength(hull, True) + 1e-4),
        perimeter**2 / area,
        across / along,
        along / SPAN_PX,
        width_px / length_px,
        mass / 255 / (width_px * length_px),
    )
    skews = (
        abs(moments["mu30"]) / along**3,
        abs(moments["mu03"]) / across**3,
        moments["mu12"] / along / across**2,
    )
    profile = np.interp(_PROFILE_STATIONS * (length_px - 1), np.arange(length_px), widths_px) / width_px
    return [*map(math.log, ratios), *(skew / mass for skew in skews), *profile.tolist()]


def _blades(mask: Mask) -> list[float]:
    """The sizes of what is left as the item is worn away from its edge: stems go first, then buds."""
    solid = cv2.threshold(mask, 127, 255, cv2.THRESH_BINARY)[1]
    depth = cv2.distanceTransform(solid, cv2.DIST_L2, cv2.DIST_MASK_5)
    deepest, area_px = min(float(depth.max()), SPAN_PX), cv2.countNonZero(solid) + 1
    sizes = []
    for level in _BLADE_LEVELS:
        cores_px = [
            *map(cv2.contourArea, outer_contours((depth > level * deepest).view(np.uint8))),
            *[0] * _BLADES,
        ]
        sizes += [math.sqrt(core_px / area_px) for core_px in sorted(cores_px, reverse=True)[:_BLADES]]
    return sizes


def _margin(outlines: Outlines) -> list[Array]:
    """The outline's harmonics, from its overall form down to its teeth, and how sharply it turns."""
    size = np.abs(outlines.spectrum)
    forward, backward = size[:, 1:200], size[:, :-200:-1]
    roughness = np.log(np.add.reduceat(forward**2 + backward**2, _ROUGHNESS_BANDS, axis=1) + 1e-10)
    radial = np.abs(np.fft.rfft(np.abs(outlines.points))[:, :11]) / POINTS
    turning = np.sort(outlines.turning(_TURNING_STEPS))[..., _RANKS]
    return [np.sqrt(forward[:, :8]), np.sqrt(backward[:, :8]), np.sqrt(radial), roughness, turning]


def _skeleton(outlines: Outlines) -> list[Array]:
    """How much of the skeleton is thick or thin, near a tip or between two limbs."""
    thickness, detour = np.log(outlines.thickness), np.log(outlines.steps_across * outlines.spacing + 1e-3)
    joint = soft_bins(thickness, _THICKNESS_KNOTS).swapaxes(1, 2) @ soft_bins(detour, _DETOUR_KNOTS)
    return [np.sort(thickness)[:, _RANKS[1:]], np.sqrt(joint * outlines.spacing[..., None])]
