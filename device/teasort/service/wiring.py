"""`teasort gate`: one pulse on one output, through the daemon if it has the pins."""

import time
import unicodedata

from teasort.config.settings import AnyConfig
from teasort.errors import TeasortError
from teasort.hardware.gate_loop import POLL_S, Orders
from teasort.hardware.gates import GateProcess
from teasort.line.layout import Layout, Valve
from teasort.line.schedule import WiringCheck
from teasort.reasons import Reason
from teasort.service.control import NotRunningError, ask_once
from teasort.station.assembly import make_gate_plan

_WHY_NOT = {
    Reason.PAUSED: "the pause input is open",
    Reason.ALARM: "an alarm holds the gates; see teasort status",
    Reason.GATE_LIMIT: "it has reached its on-time or duty limit; wait a moment",
}


def fire_gate(config: AnyConfig, grade: str, channel: int) -> int:
    """Returns the pin that fired."""
    try:
        return ask_once(config.state, do="gate", grade=grade, channel=channel)["pin"]
    except NotRunningError:
        valve = find_valve(config.layout(), grade, channel)
    with GateProcess(make_gate_plan(config)) as gates:
        gates.send(Orders(checks=[WiringCheck(valve.pin, 1)]))
        while not ((report := gates.receive()) and report.outcomes):
            gates.send(Orders())
            time.sleep(POLL_S)
    require_fired(report.outcomes[0].reason)
    return valve.pin


def find_valve(layout: Layout, grade: str, channel: int) -> Valve:
    """Channels count from 1 here, as users count them."""
    row = [valve for valve in layout.valves if valve.grade == unicodedata.normalize("NFC", grade)]
    if not row:
        grades = ", ".join(dict.fromkeys(valve.grade for valve in layout.valves)) or "none"
        raise TeasortError(f"no gate is for {grade!r}; the gates are: {grades}")
    if not 1 <= channel <= len(row):
        raise TeasortError(f"there is no channel {channel}; this line has {len(row)}")
    return row[channel - 1]


def require_fired(reason: Reason | None) -> None:
    if reason:
        raise TeasortError(f"the gate did not fire: {_WHY_NOT.get(reason, reason)}")
