"""What can be known of a line from its serial log alone, joined at any point."""

from collections import Counter, deque
from typing import NamedTuple, Self

from teasort.hardware.serial_lines import Line
from teasort.reasons import GATE_REASONS, NO_GUESS, Reason
from teasort.shares import Tally

_RATE_WINDOW_S = 10


class ItemLine(NamedTuple):
    guess: str
    confidence: float
    channel: int
    area_mm2: float | None
    fate: str

    @classmethod
    def parse(cls, words: tuple[str, ...]) -> Self:
        guess, confidence, channel, area, fate = words
        area_mm2 = None if area == "-" else float(area.removesuffix("mm2"))
        return cls(guess, float(confidence), int(channel.removeprefix("ch")), area_mm2, fate)


class SerialWatch:
    def __init__(self, now_s: float) -> None:
        self.tally = Tally(())
        self.withheld = Counter[Reason]()
        self.alarms: dict[str, str] = {}
        self.model: str | None = None
        self.lot: str | None = None
        self.has_stopped = False
        self.lost_lines = self.restarts = 0
        self.heard_s: float | None = None
        self._joined_s = now_s
        self._sequence: int | None = None
        self._items_s: deque[float] = deque()

    def items_per_s(self, now_s: float) -> float:
        while self._items_s and self._items_s[0] < now_s - _RATE_WINDOW_S:
            self._items_s.popleft()
        return len(self._items_s) / min(max(now_s - self._joined_s, 1), _RATE_WINDOW_S)

    def hear(self, line: Line, now_s: float) -> None:
        """Raises ValueError if its words make no sense for its kind. Kinds that it does not know pass."""
        self._follow_sequence(line.sequence)
        self.heard_s = now_s
        match line.kind, line.words:
            case "item", words:
                self._count(ItemLine.parse(words))
                self._items_s.append(now_s)
            case "alarm", (name, *cause):
                self.alarms[name] = " ".join(cause)
            case "clear", (name,):
                self.alarms.pop(name, None)
            case "totals", words:
                standing = dict(word.split("=") for word in words).get("alarms", "none")
                self.alarms = {
                    name: self.alarms.get(name, "") for name in standing.split(",") if name != "none"
                }
            case (("start" | "model"), (fingerprint,)):
                self.model = fingerprint.removeprefix("model=")
            case "lot", words:
                self.lot = words[0] if words else None
            case "stop", _:
                self.has_stopped = True

    def _follow_sequence(self, sequence: int) -> None:
        before, self._sequence = self._sequence, sequence
        if before is not None and sequence <= before:
            self.restarts, self.alarms, self.lot, self.has_stopped = self.restarts + 1, {}, None, False
            before = 0
        if before is not None:
            self.lost_lines += sequence - before - 1

    def _count(self, item: ItemLine) -> None:
        reason = Reason(item.fate) if item.fate != "end" and not item.fate.startswith("pin") else None
        if reason and (reason not in GATE_REASONS or (item.guess == NO_GUESS and not item.confidence)):
            self.tally.add(None, reason, item.area_mm2 or 0)
            return
        self.tally.add(item.guess, None, item.area_mm2 or 0)
        if reason:
            self.withheld[reason] += 1
