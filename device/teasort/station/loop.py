"""One turn of the sorting loop: camera to sorter to gate process, in real time."""

import logging
import time
from collections import deque
from concurrent.futures import Future
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from teasort.alarms import Alarm, Alarms
from teasort.hardware.cameras import Camera
from teasort.hardware.gate_loop import GateReport, Orders
from teasort.hardware.gates import GateProcess
from teasort.line.lookout import Frame
from teasort.line.schedule import Outcome, WiringCheck
from teasort.line.sorter import Sorter
from teasort.reasons import Reason
from teasort.station.still import StillGrader

log = logging.getLogger(__name__)

_TURN_S = 0.02  # the longest wait for a frame before the gate process hears from us


class Turn(NamedTuple):
    frame: Frame | None  # it can be read until the next turn
    report: GateReport | None


class WiringChecks:
    """Test pulses that other threads ask for. They count down from -1, where items count up."""

    def __init__(self) -> None:
        self._numbers = count(-1, -1)
        self._unsent: deque[WiringCheck] = deque()
        self._answers: dict[int, Future[Reason | None]] = {}

    def ask(self, pin: int) -> Future[Reason | None]:
        self._answers[number := next(self._numbers)] = answer = Future[Reason | None]()
        self._unsent.append(WiringCheck(pin, number))
        return answer

    def take(self) -> list[WiringCheck]:
        return [self._unsent.popleft() for _ in range(len(self._unsent))]

    def settle(self, outcomes: list[Outcome]) -> None:
        for number, reason in outcomes:
            if answer := self._answers.pop(number, None):
                answer.set_result(reason)


@dataclass
class Loop:
    camera: Camera
    sorter: Sorter | StillGrader
    gates: GateProcess
    alarms: Alarms
    is_dry: bool = False  # it grades, and sends no pulse
    frames: int = 0
    checks: WiringChecks = field(default_factory=WiringChecks)

    @property
    def is_done(self) -> bool:
        """Whether a recording has ended, and its last item has passed the gates."""
        return self.camera.has_ended and not self.sorter.ledger.in_flight

    def turn(self) -> Turn:
        camera, sorter, alarms, pulses = self.camera, self.sorter, self.alarms, []
        if camera.has_ended:
            frame = None
            time.sleep(_TURN_S)
        else:
            frame = camera.next_frame(_TURN_S)
        if report := self.gates.receive():
            self._hear(report)
        if frame:
            start_s = time.monotonic()
            pulses = sorter.see(frame, camera.has_ended)
            sorter.note_cost(time.monotonic() - start_s)
            self.frames += 1
        if self.is_dry:
            sorter.ledger.settle([Outcome(pulse.item, Reason.DRY_RUN) for pulse in pulses])
            pulses = []
        self.gates.send(
            Orders(pulses, sorter.take_fixes(), alarms.stop_firing, bool(alarms.standing), self.checks.take())
        )
        return Turn(frame, report)

    def _hear(self, report: GateReport) -> None:
        self.sorter.hear(report.ticks, report.triggers_s, report.at_s)
        self.sorter.ledger.settle(report.outcomes)
        self.checks.settle(report.outcomes)
        self.alarms.set(Alarm.PAUSED, report.is_paused, "the pause input is open")
        if report.was_alone and isinstance(self.sorter, Sorter):
            log.warning("the vision process went quiet, so the gates were switched off until now")
