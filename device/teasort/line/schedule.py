"""When each output switches. Pulses wait as belt positions, so they survive a change of speed."""

import heapq
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from teasort.line.layout import Valve
from teasort.line.odometer import Odometer
from teasort.reasons import Reason

MOST_WAITING = 4096

_ARMING_S = 0.02  # how long before it may be due that a pulse's length is fixed from the speed
_ROUNDING_S = 2e-6
_CHECK_S = 0.1  # long enough to hear a jet and to see a flap


class Pulse(NamedTuple):
    """The valve may be open between two belt positions, and is best open around a third."""

    earliest_mm: float
    latest_mm: float
    aim_mm: float
    pin: int
    item: int


class WiringCheck(NamedTuple):
    """One pulse now, whether or not the belt moves. The output's limits still hold."""

    pin: int
    item: int  # the number of its outcome


class Switch(NamedTuple):
    pin: int
    is_on: bool
    due_s: float


class Outcome(NamedTuple):
    item: int
    reason: Reason | None  # None when the gate fired


@dataclass
class _Armed:
    item: int
    open_mm: float
    close_mm: float
    opened_s: float | None = None
    lasts_s: float | None = None  # for a wiring check, which goes by the clock

    def due_in_s(
        self, now_s: float, position_mm: float, speed_mm_s: float, lag_s: float
    ) -> tuple[float, float]:
        """Until the pin should open the valve, and until it should close it."""
        if self.lasts_s is not None:
            return 0, self.lasts_s - (0 if self.opened_s is None else now_s - self.opened_s)
        if not speed_mm_s:
            return math.inf, math.inf
        return (self.open_mm - position_mm) / speed_mm_s - lag_s, (
            self.close_mm - position_mm
        ) / speed_mm_s - lag_s


@dataclass
class _Output:
    """`heat_s` rises while on and falls while off, at rates that balance at the duty limit."""

    valve: Valve
    pulses: list[_Armed] = field(default_factory=list)
    is_on: bool = False
    on_since_s: float = -math.inf
    off_since_s: float = -math.inf
    heat_s: float = 0.0
    heat_at_s: float = 0.0

    def time_left_s(self, now_s: float) -> float:
        """For how long from now it may be on. A gap too short for the valve to close is no rest."""
        valve = self.valve
        self.heat_s = max(0, self.heat_s + (now_s - self.heat_at_s) * (self.is_on - valve.max_duty))
        self.heat_at_s = now_s
        if not self.is_on and now_s - self.off_since_s >= max(valve.lag_s, valve.min_pulse_s):
            self.on_since_s = now_s
        until_hot_s = (valve.max_on_s - self.heat_s) / max(1 - valve.max_duty, 1e-9)
        return min(self.on_since_s + valve.max_on_s - now_s, until_hot_s)


def _why_not_open(valve: Valve, overdue_s: float, to_close_s: float, left_s: float) -> Reason | None:
    """A jet can make do with the end of its pulse. A flap must be in place first, and stay to the end."""
    if valve.is_flap:
        is_late, needed_s = overdue_s > valve.min_pulse_s, to_close_s
    else:
        is_late, needed_s = (
            overdue_s > valve.min_pulse_s / 5 and to_close_s < valve.min_pulse_s,
            valve.min_pulse_s,
        )
    return Reason.LATE if is_late else Reason.GATE_LIMIT if left_s < needed_s else None


class PulseSchedule:
    """Call `advance` by `next_due_s`, and whenever pulses or encoder ticks have come."""

    def __init__(self, valves: Iterable[Valve], odometer: Odometer) -> None:
        self.next_due_s = math.inf
        self._outputs = {valve.pin: _Output(valve) for valve in valves}
        self._arming_s = _ARMING_S + max((output.valve.lag_s for output in self._outputs.values()), default=0)
        self._odometer = odometer
        self._waiting: list[Pulse] = []
        self._outcomes: list[Outcome] = []

    def add(self, pulse: Pulse) -> None:
        if len(self._waiting) < MOST_WAITING:
            heapq.heappush(self._waiting, pulse)
        else:
            self._outcomes.append(Outcome(pulse.item, Reason.LATE))

    def check_wiring(self, check: WiringCheck) -> None:
        output = self._outputs[check.pin]
        lasts_s = min(max(_CHECK_S, output.valve.pulse_s), output.valve.max_on_s)
        output.pulses.append(_Armed(check.item, 0, 0, lasts_s=lasts_s))

    def take_outcomes(self) -> list[Outcome]:
        outcomes, self._outcomes = self._outcomes, []
        return outcomes

    def advance(self, now_s: float) -> list[Switch]:
        position_mm, speed_mm_s = self._odometer.position_mm(now_s), self._odometer.speed_mm_s()
        horizon_mm = position_mm + speed_mm_s * self._arming_s
        while speed_mm_s and self._waiting and self._waiting[0].earliest_mm <= horizon_mm:
            self._arm(heapq.heappop(self._waiting), speed_mm_s)
        self.next_due_s = math.inf
        if speed_mm_s and self._waiting:
            self.next_due_s = now_s + (self._waiting[0].earliest_mm - horizon_mm) / speed_mm_s + _ARMING_S / 2
        switches = []
        for output in self._outputs.values():
            if output.pulses and (switch := self._drive(output, now_s, position_mm, speed_mm_s)):
                switches.append(switch)
        return switches

    def cancel(self, now_s: float, reason: Reason) -> list[Switch]:
        """Drop every pulse and close every valve."""
        self._outcomes += [Outcome(pulse.item, reason) for pulse in self._waiting]
        self._waiting.clear()
        self.next_due_s = math.inf
        switches = []
        for output in self._outputs.values():
            output.time_left_s(now_s)
            for pulse in output.pulses.copy():
                self._cut_short(output, pulse, now_s, reason)
            if switch := self._follow_pulses(output, now_s, now_s):
                switches.append(switch)
        return switches

    def _arm(self, pulse: Pulse, speed_mm_s: float) -> None:
        output = self._outputs[pulse.pin]
        room_mm = pulse.latest_mm - pulse.earliest_mm
        length_mm = room_mm if output.valve.is_flap else min(output.valve.pulse_s * speed_mm_s, room_mm)
        if length_mm < (output.valve.min_pulse_s - _ROUNDING_S) * speed_mm_s:
            self._outcomes.append(Outcome(pulse.item, Reason.CROWDED))
            return
        open_mm = min(max(pulse.aim_mm - length_mm / 2, pulse.earliest_mm), pulse.latest_mm - length_mm)
        output.pulses.append(_Armed(pulse.item, open_mm, open_mm + length_mm))

    def _drive(self, output: _Output, now_s: float, position_mm: float, speed_mm_s: float) -> Switch | None:
        valve, due_s = output.valve, now_s
        left_s = output.time_left_s(now_s)
        for pulse in output.pulses.copy():
            to_open_s, to_close_s = pulse.due_in_s(now_s, position_mm, speed_mm_s, valve.lag_s)
            if pulse.opened_s is None:
                if to_open_s > _ROUNDING_S:
                    self.next_due_s = min(self.next_due_s, now_s + to_open_s)
                    continue
                if reason := _why_not_open(valve, -to_open_s, to_close_s, left_s):
                    self._finish(output, pulse, reason)
                    continue
                pulse.opened_s, due_s = now_s, now_s + to_open_s
            if to_close_s <= _ROUNDING_S:
                self._finish(output, pulse, None)
                due_s = now_s + to_close_s
            elif left_s <= _ROUNDING_S:
                self._cut_short(output, pulse, now_s, Reason.GATE_LIMIT)
            elif to_close_s == math.inf and not valve.is_flap:
                self._cut_short(output, pulse, now_s, Reason.LATE)
            else:
                self.next_due_s = min(self.next_due_s, now_s + min(to_close_s, left_s))
        return self._follow_pulses(output, now_s, due_s)

    @staticmethod
    def _follow_pulses(output: _Output, now_s: float, due_s: float) -> Switch | None:
        """An output is on while any of its pulses is open, which merges those that overlap."""
        is_on = any(pulse.opened_s is not None for pulse in output.pulses)
        if is_on == output.is_on:
            return None
        output.is_on = is_on
        if not is_on:
            output.off_since_s = now_s
        return Switch(output.valve.pin, is_on, due_s)

    def _cut_short(self, output: _Output, pulse: _Armed, now_s: float, reason: Reason) -> None:
        open_s = 0 if pulse.opened_s is None else now_s - pulse.opened_s
        has_worked = not output.valve.is_flap and open_s >= output.valve.min_pulse_s - _ROUNDING_S
        self._finish(output, pulse, None if has_worked else reason)

    def _finish(self, output: _Output, pulse: _Armed, reason: Reason | None) -> None:
        output.pulses.remove(pulse)
        self._outcomes.append(Outcome(pulse.item, reason))
