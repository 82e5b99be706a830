"""Where each item ends up. The simulated gates know only pin levels and their times."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from teasort.arrays import Array
from teasort.hardware.mock_pins import PinChange
from teasort.line.layout import Layout, Valve
from teasort.simulation.feed import Placed
from teasort.simulation.motion import Motion

LAG_JITTER_S = 0.001
PUSH_S = 0.003  # of air that it takes to move an item


@dataclass(frozen=True)
class Landing:
    bins: list[str | None]  # for each item, the grade of its bin; None is the end bin
    moved_s: Array  # when it left the belt; infinite if it rode to the end
    open_s: dict[int, Array]  # for each pin, (openings, 2): from and until
    stray_pulses: int  # openings that met no item


def land_items(
    placed: Sequence[Placed], changes: Sequence[PinChange], layout: Layout, motion: Motion, seed: int
) -> Landing:
    rng = np.random.default_rng(seed)
    footprints = np.array([item.footprint for item in placed]).reshape(-1, 4)
    bins: list[str | None] = [None] * len(placed)
    moved_s = np.full(len(placed), np.inf)
    open_s, stray_pulses = {}, 0
    for valve in sorted(layout.valves, key=lambda valve: valve.distance_mm):
        open_s[valve.pin] = openings = _openings(valve, changes, rng)
        left_mm, right_mm = layout.edges_mm(valve.channel)
        passing = np.flatnonzero(
            (footprints[:, 2] < right_mm) & (footprints[:, 3] > left_mm) & np.isinf(moved_s)
        )
        under_mm = footprints[passing, :2] + valve.distance_mm + np.array([-0.5, 0.5]) * valve.reach_mm
        is_used = np.zeros(len(openings), bool)
        for item, (from_mm, until_mm) in zip(passing, under_mm, strict=True):
            from_s, until_s = motion.time_s(from_mm), motion.time_s(until_mm)
            near = slice(openings[:, 1].searchsorted(from_s), openings[:, 0].searchsorted(until_s))
            blown_s = openings[near].clip(from_s, until_s)
            is_used[near] = True
            if np.diff(blown_s).sum() >= PUSH_S:
                bins[item], moved_s[item] = valve.grade, blown_s[0, 0] + PUSH_S
        stray_pulses += int((~is_used).sum())
    return Landing(bins, moved_s, open_s, stray_pulses)


def _openings(valve: Valve, changes: Sequence[PinChange], rng: np.random.Generator) -> Array:
    edges_s: list[float] = []
    for at_s, pin, level in changes:
        if pin == valve.pin and (level != valve.active_low) != len(edges_s) % 2:
            edges_s.append(at_s)
    edges_s += [np.inf] * (len(edges_s) % 2)  # a gate that was left on stays on
    lagged_s = np.array(edges_s) + valve.lag_s + rng.uniform(-LAG_JITTER_S, LAG_JITTER_S, len(edges_s))
    return np.maximum.accumulate(lagged_s).reshape(-1, 2)
