"""Where items land on the simulated belt. This is the truth that the sorter is scored against."""

import heapq
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from teasort.config.settings import Config
from teasort.errors import TeasortError
from teasort.line.layout import Footprint
from teasort.simulation.drawing import Sprite
from teasort.simulation.supplies import LONGEST_MM, PhotographedItems, RenderedTea, Supply, labels_of

LEAST_GAP_MM = 10

_STREAM = 0  # training draws from other streams
_CHANNEL_MARGIN_MM = 3
_FULLEST_SHARE = 0.95  # of a channel's length; past this the queue at the feeder grows without end
_RUN_IN_S = 0.3  # of bare belt before the first item comes into view


@dataclass(frozen=True)
class Placed:
    label: str
    footprint: Footprint


Feed = Iterator[tuple[Placed, Sprite]]


def feed_items(config: Config) -> Feed:
    """Items in the order of their leading edges, for `simulation.seconds` or without end."""
    folder, batch = config.simulation.items, config.simulation.batch
    if batch is not None and batch not in labels_of(folder):
        raise TeasortError(
            f"simulation.batch: the feed has no {batch!r}; use one of {', '.join(labels_of(folder))}"
        )
    supply = PhotographedItems(folder, batch) if folder else RenderedTea(batch)
    _require_room(config, supply)
    lanes = 1 if config.simulation.scatter else config.belt.channels
    return heapq.merge(
        *(_feed_lane(config, supply, lane, lanes) for lane in range(lanes)), key=lambda fed: fed[0].footprint
    )


def _require_room(config: Config, supply: Supply) -> None:
    belt, mm_per_px, rng = config.belt, config.camera.mm_per_px, np.random.default_rng(_STREAM)
    lane_mm = belt.width_mm if config.simulation.scatter else belt.width_mm / belt.channels
    if lane_mm < (needed_mm := LONGEST_MM + 2 * _CHANNEL_MARGIN_MM):
        raise TeasortError(
            f"simulated items need channels {needed_mm} mm wide, and these are {lane_mm:.0f} mm"
        )
    length_mm = mm_per_px * np.mean([supply.draw(rng, mm_per_px)[1].opacity.shape[0] for _ in range(60)])
    most_per_s = _FULLEST_SHARE * belt.channels * belt.speed_mm_s / (length_mm + LEAST_GAP_MM)
    if belt.items_per_s > most_per_s:
        raise TeasortError(
            f"this belt holds about {most_per_s:.0f} items a second, not {belt.items_per_s:g}; "
            "lower the rate, or use more channels or a faster belt"
        )


def _feed_lane(config: Config, supply: Supply, lane: int, lanes: int) -> Feed:
    belt, settings, mm_per_px = config.belt, config.simulation, config.camera.mm_per_px
    rng = np.random.default_rng((_STREAM, settings.seed, lane))
    total = math.inf if settings.seconds is None else round(settings.seconds * belt.items_per_s)
    start_mm = config.view().length_mm + _RUN_IN_S * belt.speed_mm_s
    pitch_mm, lane_mm = lanes * belt.speed_mm_s / belt.items_per_s, belt.width_mm / lanes
    free_from_mm, burst = 0.0, 8
    # Items come at random within each run of eight, so the rate is exact and the gaps are not.
    for first in itertools.count(0, burst):
        for index, offset in enumerate(np.sort(rng.uniform(0, burst, burst)), first):
            if index * lanes + lane >= total:
                return
            label, sprite = supply.draw(rng, mm_per_px)
            length_mm, width_mm = (side_px * mm_per_px for side_px in sprite.opacity.shape)
            lead_mm = max(start_mm + (first + offset) * pitch_mm, free_from_mm)
            slack_mm = max(0, lane_mm - width_mm - 2 * _CHANNEL_MARGIN_MM)
            left_mm = lane * lane_mm + _CHANNEL_MARGIN_MM + rng.uniform(0, slack_mm)
            if not settings.scatter:
                free_from_mm = lead_mm + length_mm + LEAST_GAP_MM
            yield Placed(label, Footprint(lead_mm, lead_mm + length_mm, left_mm, left_mm + width_mm)), sprite
