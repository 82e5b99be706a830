"""The gate process. It owns the pins, and loads no numerical library."""

import gc
import math
import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from typing import Any

from teasort.errors import TeasortError
from teasort.hardware.pins import Outputs, PinDriver, TickSource
from teasort.line.layout import Valve
from teasort.line.odometer import Odometer, Tick
from teasort.line.schedule import Outcome, PulseSchedule

POLL_S = 0.010
QUIET_LIMIT_S = 0.35  # after this long without a word, either process takes the other for hung

_REALTIME_PRIORITY = 20


@dataclass(frozen=True)
class GatePlan:
    driver: PinDriver
    valves: tuple[Valve, ...]
    odometer: Odometer
    open_encoder: Callable[[Any], TickSource] | None  # takes the pin factory

    def claim_outputs(self, factory: Any) -> Outputs:
        return Outputs(factory, {valve.pin: valve.active_low for valve in self.valves})


@dataclass
class GateReport:
    """What has happened since the last report."""

    at_s: float = 0.0
    cpu_s: float = 0.0
    ticks: list[Tick] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)
    switch_errors_s: list[float] = field(default_factory=list)


def run_gates(plan: GatePlan, link: Connection) -> None:
    """Answer each list of pulses with a report, until the link closes or brings None."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches both processes; the other one decides
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        factory = plan.driver.open()
        outputs = plan.claim_outputs(factory)
        encoder = plan.open_encoder(factory) if plan.open_encoder else None
    except TeasortError as error:
        link.send(error)
        return
    _ask_for_priority()
    gc.freeze()
    try:
        with suppress(EOFError, ConnectionError, KeyboardInterrupt):
            _serve(plan, link, outputs, encoder)
    finally:
        outputs.all_off()


def _ask_for_priority() -> None:
    if hasattr(os, "sched_setscheduler"):
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(_REALTIME_PRIORITY))


def _serve(plan: GatePlan, link: Connection, outputs: Outputs, encoder: TickSource | None) -> None:
    schedule, report = PulseSchedule(plan.valves, plan.odometer), GateReport()
    link.send(GateReport(time.monotonic(), time.process_time()))
    heard_s = polled_s = time.monotonic()
    while True:
        now_s = time.monotonic()
        ticks = encoder.ticks_until(now_s) if encoder else []
        plan.odometer.record(ticks, now_s)
        report.ticks += ticks
        is_alone = now_s - heard_s > QUIET_LIMIT_S
        for pin, is_on, due_s in schedule.cancel(now_s) if is_alone else schedule.advance(now_s):
            outputs.set(pin, is_on)
            report.switch_errors_s.append(time.monotonic() - due_s)
        if is_alone:
            del report.ticks[:-64]

        # Talking takes time, so it is put off when a switch is about to be due.
        wake_s = min(schedule.next_due_s, now_s + POLL_S)
        if wake_s - now_s > 0.001 or now_s - polled_s > POLL_S:
            polled_s = now_s
            # One report for each request: neither side can fill the link and block.
            if link.poll():
                if (pulses := link.recv()) is None:
                    return
                heard_s = now_s
                for pulse in pulses:
                    schedule.add(pulse)
                report.at_s, report.cpu_s, report.outcomes = (
                    now_s,
                    time.process_time(),
                    schedule.take_outcomes(),
                )
                link.send(report)
                report = GateReport()
                wake_s = -math.inf if pulses else wake_s
        time.sleep(max(0, wake_s - time.monotonic()))
