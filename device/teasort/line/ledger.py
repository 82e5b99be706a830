"""One record for each item, from its verdict and its gate's outcome."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from teasort.line.layout import Footprint
from teasort.line.schedule import Outcome
from teasort.reasons import Reason
from teasort.recognition.model import Verdict


@dataclass(frozen=True)
class ItemRecord:
    number: int
    seen_s: float
    in_view: Footprint  # with marks counted from the belt's position at `seen_s`
    channel: int
    area_mm2: float | None
    model: str  # the fingerprint of the one that gave the verdict
    verdict: Verdict
    pin: int | None = None  # the output that fired
    reason: Reason | None = None  # why none did, unless its grade simply has no gate


class Ledger:
    """Holds an item's record back until its gate has answered, so that each item is reported once."""

    def __init__(self, on_record: Callable[[ItemRecord], None]) -> None:
        self.counted = 0
        self.in_flight: dict[int, list[ItemRecord]] = {}  # by the number that their pulse carries
        self._on_record = on_record

    def enter(self, record: ItemRecord, pulse: int) -> None:
        self.counted += 1
        if record.pin is None:
            self._on_record(record)
        else:
            self.in_flight.setdefault(pulse, []).append(record)

    def settle(self, outcomes: Iterable[Outcome]) -> None:
        for pulse, reason in outcomes:
            for record in self.in_flight.pop(pulse, ()):
                self._on_record(record if reason is None else replace(record, pin=None, reason=reason))

    def abandon(self) -> None:
        """Report the items that are still on their way to a gate that will not fire."""
        self.settle([Outcome(pulse, Reason.LATE) for pulse in self.in_flight])
