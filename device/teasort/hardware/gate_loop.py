"""The gate process. It owns the pins, and loads no numerical library."""

import gc
import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from typing import Any

from teasort.errors import TeasortError
from teasort.hardware.pins import Claim, Outputs, PinDriver, TickSource, pulled_up
from teasort.line.layout import Valve
from teasort.line.odometer import Odometer, Tick
from teasort.line.schedule import Outcome, Pulse, PulseSchedule, WiringCheck
from teasort.reasons import Reason

POLL_S = 0.010
QUIET_LIMIT_S = 0.3  # after this long without a word, either process takes the other for hung

_REALTIME_PRIORITY = 20

InputOpener = Callable[[Any], TickSource]  # takes the pin factory


@dataclass(frozen=True)
class GatePlan:
    driver: PinDriver
    valves: tuple[Valve, ...]
    odometer: Odometer
    open_encoder: InputOpener | None = None
    open_trigger: InputOpener | None = None
    pause_pin: int | None = None
    lamp_pin: int | None = None

    @property
    def claim(self) -> Claim:
        lamp = {} if self.lamp_pin is None else {self.lamp_pin: False}
        return Claim(self.driver, {valve.pin: valve.active_low for valve in self.valves} | lamp)


@dataclass
class Orders:
    pulses: list[Pulse] = field(default_factory=list)
    fixes: list[Tick] = field(default_factory=list)  # belt positions measured in the picture
    holds_fire: bool = False
    lights_lamp: bool = False
    checks: list[WiringCheck] = field(default_factory=list)


@dataclass
class GateReport:
    """What has happened since the last report."""

    at_s: float = 0.0
    cpu_s: float = 0.0
    is_paused: bool = False
    was_alone: bool = False  # it heard nothing for too long, and dropped its pulses
    ticks: list[Tick] = field(default_factory=list)
    triggers_s: list[float] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)
    switch_errors_s: list[float] = field(default_factory=list)


def run_gates(plan: GatePlan, link: Connection) -> None:
    """Answer each Orders with a GateReport, until the link closes or brings None."""
    for name in ("SIGINT", "SIGHUP"):  # these reach both processes, and the other one decides
        signal.signal(getattr(signal, name, signal.SIGINT), signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    _ask_for_priority()  # first, so that the threads which deliver edges inherit it
    try:
        keeper = _GateKeeper(plan, link)
    except TeasortError as error:
        link.send(error)
        return
    gc.freeze()
    try:
        with suppress(KeyboardInterrupt):
            keeper.serve()
    except (EOFError, ConnectionError):
        keeper.outputs.all_off()
        print("ERROR the vision process died; all gates have been switched off", file=sys.stderr)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        keeper.outputs.all_off()


def _ask_for_priority() -> None:
    if hasattr(os, "sched_setscheduler"):
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(_REALTIME_PRIORITY))


class _GateKeeper:
    def __init__(self, plan: GatePlan, link: Connection) -> None:
        factory = plan.driver.open()
        self.outputs = Outputs(factory, plan.claim.active_low)
        self._encoder, self._trigger = (
            opener(factory) if opener else None for opener in (plan.open_encoder, plan.open_trigger)
        )
        self._pause = None if plan.pause_pin is None else pulled_up(factory, plan.pause_pin)
        self._plan, self._link = plan, link
        self._schedule = PulseSchedule(plan.valves, plan.odometer)
        self._orders, self._report = Orders(), GateReport()
        self._heard_s = time.monotonic()

    def serve(self) -> None:
        self._link.send(GateReport(time.monotonic(), time.process_time()))
        polled_s = time.monotonic()
        while True:
            now_s = time.monotonic()
            self._read_inputs(now_s)
            self._switch(now_s)
            wake_s = min(self._schedule.next_due_s, now_s + POLL_S)
            # Talking takes time, so it is put off when a switch is about to be due.
            if wake_s - now_s > 0.001 or now_s - polled_s > POLL_S:
                polled_s = now_s
                if self._link.poll():
                    if (orders := self._link.recv()) is None:
                        return
                    self._answer(orders, now_s)
                    if orders.pulses or orders.fixes or orders.checks or orders.holds_fire:
                        continue
            time.sleep(max(0, wake_s - time.monotonic()))

    def _read_inputs(self, now_s: float) -> None:
        report = self._report
        ticks = self._encoder.ticks_until(now_s) if self._encoder else []
        self._plan.odometer.record(ticks, now_s)
        report.ticks += ticks
        report.triggers_s += [at_s for at_s, _ in self._trigger.ticks_until(now_s)] if self._trigger else []
        del report.ticks[:-1024], report.triggers_s[:-256]
        # The switch holds the pin low, so a broken wire pauses too.
        report.is_paused = self._pause is not None and bool(self._pause.pin.state)

    def _switch(self, now_s: float) -> None:
        is_alone, orders, report = now_s - self._heard_s > QUIET_LIMIT_S, self._orders, self._report
        report.was_alone |= is_alone
        if is_alone or report.is_paused or orders.holds_fire:
            reason = Reason.LATE if is_alone else Reason.PAUSED if report.is_paused else Reason.ALARM
            switches = self._schedule.cancel(now_s, reason)
        else:
            switches = self._schedule.advance(now_s)
        for pin, is_on, due_s in switches:
            self.outputs.set(pin, is_on)
            report.switch_errors_s.append(time.monotonic() - due_s)
        if self._plan.lamp_pin is not None:
            self.outputs.set(self._plan.lamp_pin, is_alone or orders.lights_lamp)

    def _answer(self, orders: Orders, now_s: float) -> None:
        """One report for each Orders: neither side can fill the link and block."""
        self._orders, self._heard_s = orders, now_s
        self._plan.odometer.record(orders.fixes, now_s)
        for pulse in orders.pulses:
            self._schedule.add(pulse)
        for check in orders.checks:
            self._schedule.check_wiring(check)
        report, self._report = self._report, GateReport()
        report.at_s, report.cpu_s, report.outcomes = (
            now_s,
            time.process_time(),
            self._schedule.take_outcomes(),
        )
        self._link.send(report)
