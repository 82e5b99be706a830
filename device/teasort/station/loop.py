"""One turn of the sorting loop: camera to sorter to gate process, in real time."""

import logging
import time
from dataclasses import dataclass

from teasort.alarms import Alarm, Alarms
from teasort.hardware.cameras import Camera
from teasort.hardware.gate_loop import GateReport, Orders
from teasort.hardware.gates import GateProcess
from teasort.line.sorter import Sorter
from teasort.station.still import StillGrader

log = logging.getLogger(__name__)

_TURN_S = 0.02  # the longest wait for a frame before the gate process hears from us


@dataclass
class Loop:
    camera: Camera
    sorter: Sorter | StillGrader
    gates: GateProcess
    alarms: Alarms
    frames: int = 0

    @property
    def is_done(self) -> bool:
        """Whether a recording has ended, and its last item has passed the gates."""
        return self.camera.has_ended and not self.sorter.ledger.in_flight

    def turn(self) -> GateReport | None:
        camera, sorter, pulses = self.camera, self.sorter, []
        if camera.has_ended:
            frame = None
            time.sleep(_TURN_S)
        else:
            frame = camera.next_frame(_TURN_S)
        if report := self.gates.receive():
            sorter.hear(report.ticks, report.triggers_s, report.at_s)
            sorter.ledger.settle(report.outcomes)
            self.alarms.set(Alarm.PAUSED, report.is_paused, "the pause input is open")
            if report.was_alone and isinstance(sorter, Sorter):
                log.warning("the vision process went quiet, so the gates were switched off until now")
        if frame:
            start_s = time.monotonic()
            pulses = sorter.see(frame, camera.has_ended)
            sorter.note_cost(time.monotonic() - start_s)
            self.frames += 1
        self.gates.send(
            Orders(pulses, sorter.take_fixes(), self.alarms.stop_firing, bool(self.alarms.standing))
        )
        return report
