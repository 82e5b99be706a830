"""The `shape` descriptor: outline, skeleton, limbs, colour and texture.

No feature depends on the item's angle, handedness or size in the picture.
"""

import cv2
import numpy as np

from teasort.arrays import Array, Mask
from teasort.vision.cutout import SPAN_PX, Cutout
from teasort.vision.descriptors.limbs import describe_limbs, soft_bins
from teasort.vision.descriptors.outline import POINTS, Outline, trace_outline
from teasort.vision.descriptors.surface import describe_hue, describe_surface
from teasort.vision.geometry import Box, outer_contours

_TURNING_STEPS = np.array([1, 2, 4, 8, 16, 28])
_RANKS = np.rint(np.array([0, 0.03, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97, 1]) * (POINTS - 1)).astype(int)
_ROUGHNESS_BANDS = np.array([8, 12, 18, 27, 40, 60, 90, 135])
_THICKNESS_KNOTS = np.log([0.008, 0.016, 0.03, 0.055, 0.1, 0.18])
_DETOUR_KNOTS = np.log([0.06, 0.15, 0.35, 0.8, 1.8])
_BLADE_LEVELS = (0.2, 0.33, 0.5, 0.7)
_PROFILE_STATIONS = np.array([0.02, 0.05, 0.1, 0.17, 0.25, 0.37, 0.5, 0.63, 0.75, 0.83, 0.9, 0.95, 0.98])


def describe(cutout: Cutout) -> Array:
    return np.concatenate([_geometry(cutout.mask), describe_surface(cutout)])


def describe_silhouette(cutout: Cutout) -> Array:
    """`shape` with the mean hue in place of the surface: the part of it that a renderer gets right."""
    return np.concatenate([_geometry(cutout.mask), describe_hue(cutout)])


def _geometry(mask: Mask) -> Array:
    outline = trace_outline(mask)
    mask = mask[Box(*cv2.boundingRect(mask)).padded(1, mask).slices]
    return np.concatenate(
        [
            _proportions(mask, outline),
            _margin(outline),
            _skeleton(outline),
            _blades(mask),
            describe_limbs(outline),
        ]
    )


def _proportions(mask: Mask, outline: Outline) -> Array:
    polygon = np.column_stack([outline.points.real, outline.points.imag])
    hull = cv2.convexHull(polygon)
    moments = cv2.moments(mask)
    area = moments["m00"] / 255 / SPAN_PX**2
    hull_area, enclosed = cv2.contourArea(hull) + 1e-4, cv2.contourArea(polygon) + 1e-4
    along, across = (np.sqrt(moments[key] / moments["m00"] + 0.1) for key in ("mu20", "mu02"))
    widths = cv2.reduce(mask, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32F).ravel() / 255
    profile = np.interp(_PROFILE_STATIONS * (len(widths) - 1), np.arange(len(widths)), widths) / widths.max()
    ratios = [
        area,
        outline.perimeter,
        area / hull_area,
        area / enclosed,
        outline.perimeter / (cv2.arcLength(hull, True) + 1e-4),
        outline.perimeter**2 / area,
        across / along,
        along / SPAN_PX,
        widths.max() / len(widths),
        area * SPAN_PX**2 / (widths.max() * len(widths)),
    ]
    skews = [
        abs(moments["mu30"]) / along**3,
        abs(moments["mu03"]) / across**3,
        moments["mu12"] / along / across**2,
    ]
    return np.concatenate([np.log(ratios), np.array(skews) / moments["m00"], profile])


def _margin(outline: Outline) -> Array:
    """The outline's harmonics, from its overall form down to its teeth, and how sharply it turns."""
    size = np.abs(outline.spectrum)
    power = size[1:200] ** 2 + size[:-200:-1] ** 2
    roughness = np.log(np.add.reduceat(power, _ROUGHNESS_BANDS) + 1e-10)
    radial = np.abs(np.fft.rfft(np.abs(outline.points))[:11]) / POINTS
    turning = np.sort(outline.turning(_TURNING_STEPS), axis=1)[:, _RANKS]
    return np.concatenate(
        [np.sqrt(np.concatenate([size[1:9], size[:-9:-1], radial])), roughness, turning.ravel()]
    )


def _skeleton(outline: Outline) -> Array:
    """How much of the skeleton is thick or thin, near a tip or between two limbs."""
    thickness = np.log(outline.thickness)
    joint = soft_bins(thickness, _THICKNESS_KNOTS).T @ soft_bins(np.log(outline.detour + 1e-3), _DETOUR_KNOTS)
    return np.concatenate([np.sort(thickness)[_RANKS[1:]], np.sqrt(joint.ravel() * outline.spacing)])


def _blades(mask: Mask) -> Array:
    """The sizes of what is left as the item is worn away from its edge: stems go first, then buds."""
    solid = cv2.threshold(mask, 127, 255, cv2.THRESH_BINARY)[1]
    depth = cv2.distanceTransform(solid, cv2.DIST_L2, cv2.DIST_MASK_5)
    deepest = min(float(depth.max()), SPAN_PX)
    sizes = np.zeros((len(_BLADE_LEVELS), 4))
    for row, level in zip(sizes, _BLADE_LEVELS, strict=True):
        cores = outer_contours((depth > level * deepest).view(np.uint8))
        areas = sorted(map(cv2.contourArea, cores), reverse=True)[: len(row)]
        row[: len(areas)] = areas
    return np.sqrt(sizes.ravel() / (cv2.countNonZero(solid) + 1))
