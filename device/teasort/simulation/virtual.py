"""The daemon's own sorter and pulse schedule, run on a clock that costs nothing to wait for."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from teasort.alarms import Alarms
from teasort.arrays import Picture
from teasort.config.settings import Config
from teasort.hardware.gate_loop import POLL_S, Orders
from teasort.hardware.mock_pins import PinChange
from teasort.hardware.pins import TickSource
from teasort.line.ledger import ItemRecord, Ledger
from teasort.line.lookout import Frame
from teasort.line.odometer import Tick
from teasort.line.router import Router
from teasort.line.schedule import PulseSchedule
from teasort.line.sorter import Sorter
from teasort.reasons import Reason
from teasort.recognition.model import Model
from teasort.simulation.belt import DELIVERY_S, SimulatedBelt
from teasort.simulation.bins import land_items
from teasort.simulation.feed import Feed
from teasort.simulation.motion import SimulatedEncoder
from teasort.simulation.scoring import RaisedAlarms, Trial
from teasort.simulation.script import camera_at, lamp_at, script_motion, true_line
from teasort.station.assembly import make_odometer, make_sorter

# What the virtual clock charges: about twice the times of an x86 core, which is a guess at a Pi 5.
FRAME_COST_S = 0.0001
SEARCH_COST_S = 0.002
ITEM_COST_S = 0.003


class VirtualWorld:
    """The belt and its sensors. The processor time that they take is kept apart from the sorter's."""

    def __init__(self, config: Config, feed: Feed | None = None) -> None:
        self.config, self.motion, self.belt = config, script_motion(config), SimulatedBelt(config, feed)
        self.cpu_s = 0.0
        self._eye_mm = config.trigger.eye_mm if config.trigger else None
        self._beam_breaks = 0

    def encoder(self) -> SimulatedEncoder | None:
        return (
            SimulatedEncoder(self.motion, self.config.encoder.mm_per_pulse) if self.config.encoder else None
        )

    def picture(self, at_s: float) -> Picture:
        with self._timed():
            return self.belt.frame(self.motion.position_mm(at_s), lamp_at(self.config, at_s))

    def is_over(self, at_s: float) -> bool:
        with self._timed():
            return self.belt.is_empty_from(self.motion.position_mm(at_s))

    def triggers_until(self, now_s: float) -> Iterator[float]:
        """When each item's leading edge broke the photo-eye's beam."""
        while self._eye_mm and self._beam_breaks < len(self.belt.placed):
            at_s = self.motion.time_s(self.belt.placed[self._beam_breaks].footprint.lead_mm - self._eye_mm)
            if at_s > now_s:
                return
            self._beam_breaks += 1
            yield at_s

    @contextmanager
    def _timed(self) -> Iterator[None]:
        before_s = time.thread_time()
        yield
        self.cpu_s += time.thread_time() - before_s


class VirtualGates:
    """Stands in for the gate process, and notes the pin levels."""

    def __init__(self, config: Config, encoder: TickSource | None, start_s: float = 0.0) -> None:
        valves = config.layout().valves
        self.changes: list[PinChange] = []
        self._odometer = make_odometer(config)
        self.schedule = PulseSchedule(valves, self._odometer)
        self._active_low = {valve.pin: valve.active_low for valve in valves}
        self._encoder = encoder
        self._now_s = start_s
        self._holds_fire = False

    def obey(self, orders: Orders, at_s: float) -> None:
        if orders.pulses or orders.fixes or orders.holds_fire or self._holds_fire:
            self.run_until(at_s)
            self._odometer.record(orders.fixes, at_s)
            self._holds_fire = orders.holds_fire
            for pulse in orders.pulses:
                self.schedule.add(pulse)

    def run_out(self, ledger: Ledger, longest_s: float) -> None:
        """After the last frame, let the items that are on their way reach their gates."""
        end_s = self._now_s + longest_s
        while ledger.in_flight and self._now_s < end_s:
            self.run_until(self._now_s + POLL_S)
            ledger.settle(self.schedule.take_outcomes())
        ledger.abandon()

    def run_until(self, end_s: float) -> None:
        schedule = self.schedule
        while True:
            now_s = self._now_s
            self._odometer.record(_ticks(self._encoder, now_s), now_s)
            for pin, is_on, _ in (
                schedule.cancel(now_s, Reason.ALARM) if self._holds_fire else schedule.advance(now_s)
            ):
                self.changes.append((now_s, pin, is_on != self._active_low[pin]))
            if now_s >= end_s:
                return
            self._now_s = min(max(schedule.next_due_s, now_s + 1e-6), now_s + POLL_S, end_s)


def drive(
    sorter: Sorter,
    gates: VirtualGates,
    world: VirtualWorld,
    encoder: SimulatedEncoder | None,
    slowdown: float = 1,
) -> float:
    """The daemon's loop, until the world is over. Returns the time then."""
    period_s, alarms = 1 / world.config.camera.rate_hz, sorter.lookout.alarms
    now_s, index, is_last = 0.0, -1, False
    while not is_last:
        # Like a camera, it keeps only the newest frame for a reader that has been busy.
        index = max(index + 1, math.floor((now_s - DELIVERY_S) / period_s))
        exposed_s = index * period_s
        now_s, is_last = max(now_s, exposed_s + DELIVERY_S), world.is_over(exposed_s)
        if camera_at(world.config, exposed_s) != "working" and not is_last:
            continue
        sorter.hear(_ticks(encoder, now_s), list(world.triggers_until(now_s)), now_s)
        looks, graded = sorter.looks, sorter.graded
        pulses = sorter.see(Frame(exposed_s, partial(world.picture, exposed_s)), is_last)
        cost_s = (
            FRAME_COST_S + (sorter.looks - looks) * SEARCH_COST_S + (sorter.graded - graded) * ITEM_COST_S
        )
        sorter.note_cost(slowdown * cost_s)
        now_s += slowdown * cost_s
        gates.obey(Orders(pulses, sorter.take_fixes(), alarms.stop_firing), now_s + POLL_S)
        sorter.ledger.settle(gates.schedule.take_outcomes())
    return now_s


def run_virtual(
    config: Config,
    model: Model,
    slowdown: float = 1,
    world: VirtualWorld | None = None,
    router: Router | None = None,
) -> Trial:
    """Sort with `config`. A `world` built from other settings is a line that is not as it was configured."""
    world = world or VirtualWorld(true_line(config))
    records: list[ItemRecord] = []
    raised, ledger, layout = RaisedAlarms(), Ledger(records.append), world.config.layout()
    encoder, gates_encoder = (world.encoder() if config.encoder else None for _ in range(2))
    gates = VirtualGates(config, gates_encoder)
    sorter = make_sorter(config, model, world.config.view().frame_px, 0, ledger, Alarms(raised.note))
    sorter.router = router or sorter.router
    start_cpu_s = time.thread_time()
    end_s = drive(sorter, gates, world, encoder, slowdown)
    cpu_s = time.thread_time() - start_cpu_s - world.cpu_s
    gates.run_out(ledger, world.motion.time_s(world.motion.position_mm(end_s) + 2 * config.farthest_mm))
    landing = land_items(world.belt.placed, gates.changes, layout, world.motion, config.simulation.seed)
    return Trial(layout, world.motion, world.belt.placed, records, landing, cpu_s, end_s, raised)


def _ticks(encoder: TickSource | None, now_s: float) -> list[Tick]:
    return encoder.ticks_until(now_s) if encoder else []
