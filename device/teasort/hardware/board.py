"""The Pi's own vital signs. Each is None on a machine that does not report it."""

from contextlib import suppress
from pathlib import Path

SYS = Path("/sys")
THROTTLES_AT_C = 80


def temperature_c() -> float | None:
    with suppress(OSError, ValueError):
        return int((SYS / "class/thermal/thermal_zone0/temp").read_text()) / 1000
    return None


def is_under_voltage() -> bool | None:
    for monitor in (SYS / "class/hwmon").glob("*"):
        with suppress(OSError):
            if (monitor / "name").read_text().strip() == "rpi_volt":
                return (monitor / "in0_lcrit_alarm").read_text().strip() == "1"
    return None
