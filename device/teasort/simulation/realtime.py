"""The daemon's own loop and gate process, against the simulated belt, on the real clock."""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

from teasort.alarms import Alarms
from teasort.config.settings import Config, GpioSettings
from teasort.errors import TeasortError
from teasort.hardware.gates import GateProcess
from teasort.hardware.mock_pins import read_trace
from teasort.hardware.recovery import RecoveringCamera
from teasort.line.ledger import ItemRecord, Ledger
from teasort.recognition.model import Model
from teasort.simulation.bins import land_items
from teasort.simulation.live_world import LiveWorld
from teasort.simulation.scoring import RaisedAlarms, Trial
from teasort.simulation.script import script_motion, slowed, true_line
from teasort.station.assembly import make_gate_plan, make_sorter
from teasort.station.loop import Loop


def run_realtime(config: Config, model: Model) -> Trial:
    if config.trigger:
        raise TeasortError("the photo-eye is simulated on virtual time only; leave out --realtime")
    records: list[ItemRecord] = []
    errors_s: list[float] = []
    raised = RaisedAlarms()
    with tempfile.TemporaryDirectory() as scratch, LiveWorld(truth := true_line(config)) as world:
        trace, alarms = Path(scratch, "pins.txt"), Alarms(raised.note)
        config = config.but(gpio=GpioSettings(driver="mock", trace=trace))
        camera = RecoveringCamera(world.open_camera, config.camera.rate_hz, alarms)
        sorter = make_sorter(config, slowed(model, config), camera.size_px, 0, Ledger(records.append), alarms)
        with GateProcess(make_gate_plan(config, world.encoder())) as gates:
            loop = Loop(camera, sorter, gates, alarms)
            began_s, cpu_before_s = time.monotonic(), time.process_time() + gates.cpu_s
            while not loop.is_done:
                errors_s += report.switch_errors_s if (report := loop.turn().report) else []
            cpu_s, belt_s = time.process_time() + gates.cpu_s - cpu_before_s, time.monotonic() - began_s
        start_s, placed = world.truth()
        changes = [(at_s - start_s, pin, level) for at_s, pin, level in read_trace(trace)]
    records = [replace(record, seen_s=record.seen_s - start_s) for record in records]
    layout, motion = truth.layout(), script_motion(truth)
    landing = land_items(placed, changes, layout, motion, config.simulation.seed)
    return Trial(layout, motion, placed, records, landing, cpu_s, belt_s, raised, errors_s)
