"""The daemon's own loop and gate process, against the simulated belt, on the real clock."""

import tempfile
import threading
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from teasort.hardware.gates import GateProcess
from teasort.hardware.pins import read_trace
from teasort.line.sorter import ItemRecord
from teasort.recognition.model import Model
from teasort.service.assembly import make_gate_plan, make_sorter
from teasort.service.config import Config, GpioSettings
from teasort.service.daemon import sort
from teasort.simulation.bins import land_items
from teasort.simulation.live_camera import SimulatedCamera
from teasort.simulation.motion import Motion
from teasort.simulation.scoring import Trial


def run_realtime(config: Config, model: Model) -> Trial:
    records: list[ItemRecord] = []
    errors_s: list[float] = []
    with tempfile.TemporaryDirectory() as scratch, closing(SimulatedCamera(config)) as camera:
        trace = Path(scratch, "pins.txt")
        config = config.model_copy(update={"gpio": GpioSettings(driver="mock", trace=trace)})
        sorter = make_sorter(config, model, camera.size_px, records.append)
        with GateProcess(make_gate_plan(config)) as gates:
            began_s, cpu_before_s = time.monotonic(), time.process_time() + gates.cpu_s
            sort(
                camera,
                sorter,
                gates,
                threading.Event(),
                lambda report: errors_s.extend(report.switch_errors_s),
            )
            cpu_share = (time.process_time() + gates.cpu_s - cpu_before_s) / (time.monotonic() - began_s)
        start_s, placed = camera.truth()
        changes = [(at_s - start_s, pin, level) for at_s, pin, level in read_trace(trace)]
    records = [replace(record, seen_s=record.seen_s - start_s) for record in records]
    layout, motion = config.layout(), Motion.steady(config.belt.speed_mm_s)
    landing = land_items(placed, changes, layout, motion, config.simulation.seed)
    return Trial(layout, motion, placed, records, landing, cpu_share, errors_s)
