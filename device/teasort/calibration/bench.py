"""The line as calibration may use it: frames, encoder pulses, and gates that fire where it says."""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from typing import NamedTuple, Protocol

from teasort.alarms import Alarms, complain_of
from teasort.arrays import Picture
from teasort.calibration.probe import Probe
from teasort.config.settings import Config
from teasort.errors import TeasortError
from teasort.hardware.cameras import Camera
from teasort.hardware.gate_loop import Orders
from teasort.hardware.gates import GateProcess
from teasort.line.ledger import ItemRecord, Ledger
from teasort.line.odometer import Tick
from teasort.recognition.bundle import load_bundle
from teasort.station.assembly import make_gate_plan, make_sorter, open_camera
from teasort.station.loop import Loop

PATIENCE_S = 60  # for the operator to put something on the belt
READY = "Ready."  # opening the camera takes a moment, and what passes before then is missed

_FRAME_LIMIT_S = 3


class Shot(NamedTuple):
    exposed_s: float
    picture: Picture


class Film(NamedTuple):
    shots: Iterator[Shot]
    ticks: list[Tick]  # it grows as shots are taken
    readout_s: float


class Bench(Protocol):
    def film(self, config: Config) -> AbstractContextManager[Film]:
        """With the camera set as `config` says. A recording starts from its beginning."""

    def sort(self, config: Config, probe: Probe) -> list[ItemRecord]:
        """Run the line until the probe's pieces have passed their gate, or patience ends."""


class LiveBench:
    @contextmanager
    def film(self, config: Config) -> Iterator[Film]:
        with ExitStack() as stack:
            camera = stack.enter_context(closing(open_camera(config.camera)))
            has_encoder = config.encoder and config.encoder.source == "gpio"
            gates = stack.enter_context(GateProcess(make_gate_plan(config))) if has_encoder else None
            ticks: list[Tick] = []
            yield Film(_shots(camera, gates, ticks), ticks, camera.readout_s)

    def sort(self, config: Config, probe: Probe) -> list[ItemRecord]:
        records: list[ItemRecord] = []
        ledger, alarms, model = Ledger(records.append), Alarms(complain_of), load_bundle(None).model
        with closing(open_camera(config.camera)) as camera, GateProcess(make_gate_plan(config)) as gates:
            sorter = make_sorter(config, model, camera.size_px, camera.readout_s, ledger, alarms)
            sorter.router = probe
            loop, end_s = Loop(camera, sorter, gates, alarms), time.monotonic() + PATIENCE_S
            while (ledger.in_flight or not probe.is_spent) and not loop.is_done and time.monotonic() < end_s:
                if loop.turn().frame and loop.frames == 1:
                    print(READY, flush=True)
        ledger.abandon()
        return records


def _shots(camera: Camera, gates: GateProcess | None, ticks: list[Tick]) -> Iterator[Shot]:
    heard_s = time.monotonic()
    while not camera.has_ended:
        frame = camera.next_frame(0.02)
        if gates:
            ticks += report.ticks if (report := gates.receive()) else []
            gates.send(Orders())
        if frame:
            yield Shot(frame.exposed_s, frame.read())
            heard_s = time.monotonic()
        elif time.monotonic() > heard_s + _FRAME_LIMIT_S:
            raise TeasortError("the camera gives no frames; check its cable")
