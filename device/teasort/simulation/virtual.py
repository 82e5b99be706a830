"""The daemon's own sorter and pulse schedule, run on a clock that costs nothing to wait for."""

import math
import time
from collections.abc import Callable
from functools import partial

from teasort.arrays import Picture
from teasort.hardware.gate_loop import POLL_S
from teasort.hardware.pins import PinChange
from teasort.line.schedule import PulseSchedule
from teasort.line.sorter import Frame, ItemRecord
from teasort.recognition.model import Model
from teasort.service.assembly import make_odometer, make_sorter
from teasort.service.config import Config
from teasort.simulation.belt import DELIVERY_S, SimulatedBelt
from teasort.simulation.bins import land_items
from teasort.simulation.motion import Motion, SimulatedEncoder
from teasort.simulation.scoring import Trial

# What the virtual clock charges: about twice the times of an x86 core, which is a guess at a Pi 5.
FRAME_COST_S = 0.0001
SEARCH_COST_S = 0.002
ITEM_COST_S = 0.003


class VirtualGates:
    """Stands in for the gate process, and notes the pin levels."""

    def __init__(self, config: Config, encoder: SimulatedEncoder | None) -> None:
        valves = config.layout().valves
        self.changes: list[PinChange] = []
        self._odometer = make_odometer(config)
        self.schedule = PulseSchedule(valves, self._odometer)
        self._active_low = {valve.pin: valve.active_low for valve in valves}
        self._encoder = encoder
        self._now_s = 0.0

    def run_until(self, end_s: float) -> None:
        while True:
            now_s = self._now_s
            self._odometer.record(self._encoder.ticks_until(now_s) if self._encoder else [], now_s)
            for pin, is_on, _ in self.schedule.advance(now_s):
                self.changes.append((now_s, pin, is_on != self._active_low[pin]))
            if now_s >= end_s:
                return
            self._now_s = min(max(self.schedule.next_due_s, now_s + 1e-6), now_s + POLL_S, end_s)


def run_virtual(
    config: Config,
    model: Model,
    slowdown: float = 1,
    world: Config | None = None,
    motion: Motion | None = None,
    on_second: Callable[[], object] = lambda: None,
) -> Trial:
    """Sort with `config`, on a line that is really built as `world` says and moves as `motion` does."""
    world = world or config
    motion = motion or Motion.steady(world.belt.speed_mm_s)
    belt = SimulatedBelt(world)
    encoders = [
        SimulatedEncoder(motion, world.encoder.mm_per_pulse) if world.encoder else None for _ in range(2)
    ]
    gates = VirtualGates(config, encoders[0])
    records: list[ItemRecord] = []
    sorter = make_sorter(config, model, world.view().frame_px, records.append)
    period_s, rendering_cpu_s = 1 / world.camera.rate_hz, 0.0

    def render(position_mm: float, wants_picture: bool = True) -> Picture:
        nonlocal rendering_cpu_s
        before_s = time.thread_time()
        belt.advance(position_mm)
        picture = belt.frame(position_mm) if wants_picture else None
        rendering_cpu_s += time.thread_time() - before_s
        return picture  # type: ignore[return-value]

    start_cpu_s, now_s, index, is_last = time.thread_time(), 0.0, -1, False
    while not is_last:
        # Like a camera, it keeps only the newest frame for a reader that has been busy.
        index = max(index + 1, math.floor((now_s - DELIVERY_S) / period_s))
        exposed_s = index * period_s
        if int(exposed_s + DELIVERY_S) > int(now_s):
            on_second()
        now_s = max(now_s, exposed_s + DELIVERY_S)
        position_mm = motion.position_mm(exposed_s)
        render(position_mm, wants_picture=False)
        is_last = belt.is_empty_from(position_mm)
        sorter.odometer.record(encoders[1].ticks_until(now_s) if encoders[1] else [], now_s)
        frames_before, items_before = sorter.frames_read, sorter.counted
        pulses = sorter.see(Frame(exposed_s, partial(render, position_mm)), is_last)
        searches, items = sorter.frames_read - frames_before, sorter.counted - items_before
        now_s += slowdown * (FRAME_COST_S + searches * SEARCH_COST_S + items * ITEM_COST_S)
        if pulses:
            gates.run_until(now_s + POLL_S)
            for pulse in pulses:
                gates.schedule.add(pulse)
        sorter.settle(gates.schedule.take_outcomes())
    cpu_share = (time.thread_time() - start_cpu_s - rendering_cpu_s) / now_s
    while sorter.has_items_in_flight:
        gates.run_until(now_s := now_s + 0.1)
        sorter.settle(gates.schedule.take_outcomes())
    landing = land_items(belt.placed, gates.changes, world.layout(), motion, world.simulation.seed)
    return Trial(world.layout(), motion, belt.placed, records, landing, cpu_share)
