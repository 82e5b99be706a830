"""The line that a competent user would write: a colour threshold and contours on every frame, and MobileNetV2.

It borrows our router and pulse schedule free of charge, so that its bins can be scored in the same way.
"""

import itertools
import time
from collections.abc import Iterator

import cv2
import numpy as np

from benchmarks.usual import UsualModel
from teasort.config.settings import Config
from teasort.hardware.gate_loop import Orders
from teasort.line.layout import Footprint
from teasort.line.router import Router
from teasort.simulation.belt import DELIVERY_S
from teasort.simulation.bins import land_items
from teasort.simulation.scoring import RaisedAlarms, Trial
from teasort.simulation.virtual import VirtualGates, VirtualWorld
from teasort.vision.cutout import Cutout
from teasort.vision.geometry import Box

LEAST_SATURATION, LEAST_AREA_PX = 50, 150


def crossing_items(
    frame: np.ndarray, config: Config, position_mm: float, seen: list[Footprint]
) -> Iterator[tuple[Footprint, Cutout]]:
    """Those that have passed the middle of the frame, and overlap none in `seen`, each in a square crop."""
    view = config.view()
    belt = view.crop(frame)
    mask = cv2.inRange(cv2.cvtColor(belt, cv2.COLOR_BGR2HSV), (0, LEAST_SATURATION, 0), (180, 255, 255))
    seen[:] = [footprint for footprint in seen if footprint.tail_mm > position_mm - 10]
    for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        box = Box(*cv2.boundingRect(contour))
        if box.y + box.height / 2 < len(belt) / 2 or cv2.contourArea(contour) < LEAST_AREA_PX:
            continue
        if not any(map((footprint := view.footprint(box, position_mm)).overlaps, seen)):
            seen.append(footprint)
            rows, columns = (max(box[2:]) + 8 - side for side in box[:1:-1])
            borders = (rows // 2, rows - rows // 2, columns // 2, columns - columns // 2)
            crop = cv2.copyMakeBorder(belt[box.slices], *borders, cv2.BORDER_CONSTANT, value=(200, 215, 220))
            yield footprint, Cutout(crop, mask[box.slices])


def fit_usual(config: Config) -> UsualModel:
    """On its own crops from a belt of known items."""
    world, seen, cutouts, labels = VirtualWorld(config), [], [], []
    for at_s in np.arange(0, config.simulation.seconds, 0.05):
        for footprint, cutout in crossing_items(
            world.picture(at_s), config, world.motion.position_mm(at_s), seen
        ):
            cutouts.append(cutout)
            labels.append(
                next(item.label for item in reversed(world.belt.placed) if item.footprint.overlaps(footprint))
            )
    return UsualModel(cutouts, labels)


def run_usual(config: Config, model: UsualModel) -> Trial:
    world, layout, seen, cpu_s = VirtualWorld(config), config.layout(), [], 0.0
    router, gates = Router(layout), VirtualGates(config, world.encoder())
    for at_s in itertools.takewhile(
        lambda at_s: not world.is_over(at_s), itertools.count(0, 1 / config.camera.rate_hz)
    ):
        frame, position_mm, start_s = world.picture(at_s), world.motion.position_mm(at_s), time.thread_time()
        graded = [
            (footprint, model.guess(cutout))
            for footprint, cutout in crossing_items(frame, config, position_mm, seen)
        ]
        cpu_s += time.thread_time() - start_s
        for footprint, grade in graded:
            router.add_item(0, grade, footprint, (sum(footprint[:2]) / 2, sum(footprint[2:]) / 2))
        gates.obey(Orders(router.release(position_mm + 100)), at_s + DELIVERY_S)
    gates.run_until(at_s + 2)
    landing = land_items(world.belt.placed, gates.changes, layout, world.motion, config.simulation.seed)
    return Trial(layout, world.motion, world.belt.placed, [], landing, cpu_s, at_s, RaisedAlarms())
