"""Whole shoots of each grade, in the proportions of a growing flush."""

import colorsys

import numpy as np

from teasort.arrays import Array
from teasort.simulation.drawing import Drawing, Sprite
from teasort.simulation.organs import Leaf, draw_bud, draw_leaf, draw_stalk

GRADES = ("bud", "bud_1_leaf", "bud_2_leaves")
CLASSES = (*GRADES, "coarse", "loose_leaf")


def render_shoot(kind: str, rng: np.random.Generator, length_px: float, wear: float) -> Sprite:
    """One item of a class in CLASSES. `wear` runs from 0, fresh and flat, to 1, withered and bitten."""
    drawing, colour = Drawing(), leaf_colour(rng)
    if kind == "bud":
        _draw_single_bud(drawing, colour, rng)
    elif kind == "loose_leaf":
        leaf = Leaf(0, 1, 1, rng.uniform(0.26, 0.52), colour, rng.normal(0, 0.15 + 0.4 * wear), 0.75 * wear)
        draw_leaf(drawing, leaf, rng)
    else:
        leaves = {"bud_1_leaf": 1, "bud_2_leaves": 2, "coarse": 3 + rng.binomial(2, 0.17)}[kind]
        drawing = _draw_flush(leaves, colour, wear, rng)
    gloss = rng.uniform(0, 0.4) * (rng.random() < 0.5)
    return drawing.paint(rng, length_px, mottle=rng.uniform(0.04, 0.14 + 0.1 * wear), gloss=gloss)


def leaf_colour(rng: np.random.Generator) -> Array:
    """B, G and R of a cultivar: most are green, some yellow, a few bronze or purple."""
    hue_deg, saturation, value = (
        (rng.uniform(66, 115), rng.uniform(0.4, 0.95), rng.uniform(0.2, 0.62)),
        (rng.uniform(52, 78), rng.uniform(0.5, 0.9), rng.uniform(0.5, 0.8)),
        (rng.uniform(15, 55), rng.uniform(0.45, 0.8), rng.uniform(0.25, 0.5)),
    )[rng.choice(3, p=(0.8, 0.13, 0.07))]
    return hsv_colour(hue_deg, saturation, value)


def hsv_colour(hue_deg: float, saturation: float, value: float) -> Array:
    return 255 * np.array(colorsys.hsv_to_rgb(hue_deg / 360 % 1, saturation, value)[::-1])


def _younger(colour: Array, youth: float) -> Array:
    """Young tissue is paler and yellower."""
    return np.minimum(colour * (1 + youth * np.array([0.2, 0.35, 0.55])) + 12 * youth, 215)


def _draw_single_bud(drawing: Drawing, colour: Array, rng: np.random.Generator) -> None:
    width = rng.uniform(0.075, 0.19)
    foot_width = min(width * 0.85, rng.uniform(0.035, 0.08))
    colour = _younger(colour, rng.uniform(0, 0.8))
    stalk_length = rng.uniform(0.01, 0.3) * rng.random()
    top, heading = draw_stalk(drawing, 0, 1, stalk_length, (foot_width, foot_width), colour, rng)
    draw_bud(drawing, top, heading, 1, (foot_width, width), colour, rng)


def _draw_flush(leaves: int, colour: Array, wear: float, rng: np.random.Generator) -> Drawing:
    """A shoot whose leaves can be counted. Where one lies right under another, a grader would turn it over."""
    while True:
        drawing = Drawing()
        blades, bud_point = _grow_stem(drawing, leaves, colour, wear, rng)
        hides_leaf = any(a.covers(b.point(0.75)) for a in blades for b in blades if a is not b)
        hides_bud = any(blade.covers(bud_point) for blade in blades)
        if rng.random() < (0.08 * wear if hides_leaf else 0.6 * wear if hides_bud else 1):
            break
    for index in rng.permutation(leaves):
        draw_leaf(drawing, blades[index], rng)
    return drawing


def _grow_stem(
    drawing: Drawing, leaves: int, colour: Array, wear: float, rng: np.random.Generator
) -> tuple[list[Leaf], complex]:
    """Draw a stem and its bud. Returns its alternate leaves, the youngest one unit long, and a point on the bud."""
    growth = [
        1,
        rng.uniform(1, 1.9 if leaves == 2 else 1.6),
        rng.uniform(0.9, 1.4),
        *rng.uniform(0.75, 1.2, 2),
    ]
    lengths = np.cumprod(growth)[:leaves]
    stretch = np.exp(rng.uniform(np.log(0.1), np.log(0.7)))  # internode to leaf: bushes differ widely
    spread, breadth = rng.uniform(0.7, 1.3), rng.uniform(0.6, 1.15)
    girth = np.exp(rng.uniform(np.log(0.038), np.log(0.085 if leaves == 1 else 0.115)))
    stem_colour = _younger(colour, rng.uniform(-0.4, 0.9))
    youth = rng.uniform(0, 0.9)
    side = rng.choice((-1, 1))

    blades = []
    position, heading = 0j, 1 + 0j
    for age in reversed(range(leaves)):
        is_lowest = age == leaves - 1
        share = rng.uniform(0.08, 0.75) if is_lowest else stretch * rng.uniform(0.6, 1.4) * (1 + 0.25 * age)
        widths = girth * (1.05 + 0.22 * age), girth * (0.9 + 0.22 * age)
        position, heading = draw_stalk(
            drawing, position, heading, share * lengths[age], widths, stem_colour, rng
        )
        is_furled = age == 0 and rng.random() < 0.3
        width_ratio = rng.uniform(0.16, 0.27) if is_furled else breadth * rng.uniform(0.3, 0.48)
        opening_rad = spread * rng.uniform(0.36 - 0.2 * wear, 1.05) + 0.05 * min(age, 2)
        bend_rad = side * np.clip(0.05 + rng.laplace(0, 0.2 + 0.3 * wear), -1.4, 1.4)
        leaf_heading = heading * np.exp(1j * side * opening_rad)
        blade_colour = _younger(colour, youth / (1 + 2 * age))
        blades.append(Leaf(position, leaf_heading, lengths[age], width_ratio, blade_colour, bend_rad, wear))
        heading *= np.exp(-1j * side * rng.uniform(-0.05, 0.45))  # the stem leans away from each leaf
        side *= 1 if rng.random() < 0.25 * wear else -1

    is_dormant = rng.random() < (0.05, 0.1, 0.5)[min(leaves, 3) - 1] * (0.6 + wear)  # banjhi: a mere stub
    bud_length = (
        rng.uniform(0.05 if leaves > 2 else 0.15, 0.35)
        if is_dormant
        else rng.uniform(0.35 if leaves == 1 else 0.45, 1.0)
    )
    bud_width = max(0.7 * girth, bud_length * rng.uniform(0.065, 0.135))
    neck = (0.8 * girth, 0.65 * girth)
    neck_length = stretch * (rng.uniform(0.02, 0.15) if is_dormant else rng.uniform(0.05, 0.7))
    position, heading = draw_stalk(drawing, position, heading, neck_length, neck, stem_colour, rng)
    draw_bud(drawing, position, heading, bud_length, (neck[1], bud_width), _younger(colour, youth), rng)
    return blades, position + 0.7 * bud_length * heading
