"""The still mode: a button or a timer takes one frame, with no belt."""

import logging
import math
import time
from collections.abc import Sequence

import cv2

from teasort.alarms import Alarm, Alarms
from teasort.arrays import Picture
from teasort.config.settings import StillConfig
from teasort.line.layout import Footprint
from teasort.line.ledger import ItemRecord, Ledger
from teasort.line.lookout import Frame
from teasort.line.odometer import Tick
from teasort.line.schedule import Pulse
from teasort.line.sorter import OnGraded
from teasort.photos.grading import grade_picture
from teasort.recognition.model import Model, Verdict
from teasort.vision.finder import FindingError
from teasort.vision.geometry import Box

log = logging.getLogger(__name__)

CLOCK_MM_S = 1000  # the pulse schedule thinks in belt positions, so give it a belt on which 1 mm is 1 ms

_LEAD_S = 0.08  # for a pulse to reach the gate process
_DARKEST_LEVEL = 20


class StillGrader:
    """Takes the place of a Sorter. Each grade that is in the frame gets one pulse."""

    def __init__(self, model: Model, config: StillConfig, ledger: Ledger, alarms: Alarms) -> None:
        self.model = model
        self.ledger = ledger
        self.on_graded: OnGraded | None = None
        self._last_graded: tuple[Picture, list[tuple[Box, Verdict]]] | None = None
        self._config, self._alarms = config, alarms
        self._valves = {valve.grade: valve for valve in config.layout().valves}
        self._due_s = -math.inf if config.still.every_s else math.inf

    def hear(self, ticks: Sequence[Tick], triggers_s: Sequence[float], at_s: float) -> None:
        self._due_s = min([self._due_s, *triggers_s])

    def take_fixes(self) -> list[Tick]:
        return []

    def note_cost(self, taken_s: float) -> None:
        """A still frame can take as long as it needs."""

    def in_view(self, frame: Frame) -> tuple[Picture, list[tuple[Box, Verdict]]]:
        """The last frame that was graded, with its items. Until there is one, the frame given."""
        return self._last_graded or (frame.read(), [])

    def see(self, frame: Frame, is_last: bool = False) -> list[Pulse]:
        if frame.exposed_s < self._due_s:  # a frame that was already on its way is from before the press
            return []
        self._due_s = frame.exposed_s + (self._config.still.every_s or math.inf)
        picture, model = frame.read().copy(), self.model
        is_dark = max(cv2.mean(picture)) < _DARKEST_LEVEL
        self._alarms.set(Alarm.DIM_LAMP, is_dark, "the picture is black")
        try:
            items, verdicts = ([], []) if is_dark else grade_picture(picture, model)
        except FindingError as error:
            log.warning("nothing graded: %s", error)
            return []
        self._last_graded = (
            picture,
            [(item.box, verdict) for item, verdict in zip(items, verdicts, strict=True)],
        )
        if self.on_graded:
            self.on_graded(picture, items, verdicts)
        log.info(
            "graded %s",
            ", ".join(verdict.grade or f"({verdict.reason})" for verdict in verdicts) or "no items",
        )
        pulses, start_mm = dict[int, Pulse](), (time.monotonic() + _LEAD_S) * CLOCK_MM_S
        for item, verdict in zip(items, verdicts, strict=True):
            number, valve = self.ledger.counted + 1, self._valves.get(verdict.grade or "")
            if valve and valve.pin not in pulses:
                pulses[valve.pin] = Pulse(
                    start_mm, start_mm + valve.pulse_s * CLOCK_MM_S, start_mm, valve.pin, number
                )
            scale = self._config.camera.mm_per_px
            record = ItemRecord(
                number,
                frame.exposed_s,
                Footprint(0, 0, 0, 0),
                0,
                scale and item.area_px * scale**2,
                model.fingerprint,
                verdict,
                valve.pin if valve else None,
                verdict.reason,
            )
            self.ledger.enter(record, pulses[valve.pin].item if valve else number)
        return list(pulses.values())
