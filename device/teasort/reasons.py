"""Why an item gets no grade, or no pulse."""

from enum import StrEnum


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
