"""Recognise what has been seen before by where it lies on the belt."""

from teasort.line.layout import Footprint

_ACROSS_TOLERANCE_MM = 2.5


class Tracker:
    """Items do not move on the belt, so a footprint that matches an earlier one is the same item."""

    def __init__(self) -> None:
        self._known: list[Footprint] = []

    def remember(self, footprint: Footprint) -> None:
        self._known.append(footprint)

    def forget_before(self, mark_mm: float) -> None:
        self._known = [known for known in self._known if known.tail_mm > mark_mm]

    def matches(self, seen: Footprint, slip_mm: float) -> bool:
        """Whether all of `seen` has been seen before, give or take `slip_mm` along the belt."""
        return any(
            abs(seen.left_mm - known.left_mm) < _ACROSS_TOLERANCE_MM
            and abs(seen.right_mm - known.right_mm) < _ACROSS_TOLERANCE_MM
            and abs(seen.lead_mm - known.lead_mm) < slip_mm
            and abs(seen.tail_mm - known.tail_mm) < slip_mm
            for known in self._known
        )

    def covers(self, part: Footprint, slip_mm: float) -> bool:
        """Whether `part` lies within something seen before."""
        return any(
            part.left_mm > known.left_mm - _ACROSS_TOLERANCE_MM
            and part.right_mm < known.right_mm + _ACROSS_TOLERANCE_MM
            and part.lead_mm > known.lead_mm - slip_mm
            and part.tail_mm < known.tail_mm + slip_mm
            for known in self._known
        )

    def touches(self, part: Footprint, slip_mm: float = 0) -> bool:
        reaching = part._replace(lead_mm=part.lead_mm - slip_mm)
        return any(reaching.overlaps(known) for known in self._known)
