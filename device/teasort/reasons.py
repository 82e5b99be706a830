"""Why an item gets no grade, or no pulse."""

from enum import StrEnum

NO_GUESS = "-"  # in place of the best guess for an item that there was no time to grade


class Reason(StrEnum):
    UNSURE = "unsure"
    UNKNOWN = "unknown"
    TOUCHING = "touching"
    CUT_OFF = "cut_off"
    LATE = "late"
    CROWDED = "crowded"
    GATE_LIMIT = "gate_limit"
    PAUSED = "paused"
    ALARM = "alarm"
    DRY_RUN = "dry_run"


# The item has its grade, and only its pulse was withheld.
GATE_REASONS = frozenset(
    {Reason.LATE, Reason.CROWDED, Reason.GATE_LIMIT, Reason.PAUSED, Reason.ALARM, Reason.DRY_RUN}
)
