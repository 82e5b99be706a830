"""Find when a gate really acts, from nothing but the number of pieces that it blows into its bin.

A pulse moves a piece once it overlaps it by some unknown depth. If the gate is farther off than we think, that
depth seems greater at the piece's arrival and less at its departure, so half the difference is the error.
"""

from dataclasses import dataclass

import numpy as np

from teasort.calibration.bench import Bench
from teasort.calibration.operator import Operator, Question, RefusedError, Task
from teasort.calibration.probe import Probe
from teasort.config.settings import Config

PIECES = 8

_COARSE_STEP_MM = 5
_FINE_STEP_S, _FINEST_STEP_MM = 0.002, 1.0
_USUAL_DEPTH_S = 0.003
_MOST_ROWS = 6
_LEAST_DEPTH_MM, _MOST_DEPTH_MM = -25, 25  # on average; past these, the two counts contradict each other


@dataclass(frozen=True)
class GateTrial:
    bench: Bench
    operator: Operator
    config: Config  # with the present speed, and the best guess at the gate
    grade: str

    def error_mm(self, is_guess_rough: bool) -> float:
        """How much later along the belt the gate should fire."""
        usual_mm = _USUAL_DEPTH_S * self.config.belt.speed_mm_s
        arrival_mm = self._least_depth_mm(True, usual_mm, _COARSE_STEP_MM if is_guess_rough else 0)
        departure_mm = self._least_depth_mm(False, 2 * usual_mm - arrival_mm, 0)
        if not _LEAST_DEPTH_MM < (arrival_mm + departure_mm) / 2 < _MOST_DEPTH_MM:
            raise RefusedError("these counts do not fit one gate; check the air pressure and reach_mm")
        return (arrival_mm - departure_mm) / 2

    def _least_depth_mm(self, at_arrival: bool, guess_mm: float, step_mm: float) -> float:
        fine_mm = float(np.clip(_FINE_STEP_S * self.config.belt.speed_mm_s, _FINEST_STEP_MM, _COARSE_STEP_MM))
        for _ in range(_MOST_ROWS):
            step_mm = max(step_mm, fine_mm)
            hits = self._row(guess_mm + step_mm * (np.arange(PIECES) - (PIECES - 1) / 2), at_arrival)
            guess_mm += step_mm * (PIECES / 2 - hits)
            if 0 < hits < PIECES and step_mm == fine_mm:
                return guess_mm
            step_mm = fine_mm if 0 < hits < PIECES else min(2 * step_mm, _COARSE_STEP_MM)
        raise RefusedError(
            f"the {self.grade} gate takes all pieces or none; check its distance, and its wiring with teasort gate"
        )

    def _row(self, depths_mm: np.ndarray, at_arrival: bool) -> int:
        """A row that went wrong is fed again, so that it does not cost the rows before it."""
        for _ in range(3):
            probe = Probe(
                self.config.layout(), self.grade, depths_mm.tolist(), at_arrival, self.config.belt.speed_mm_s
            )
            self.operator.do(
                Task.FEED_PIECES,
                grade=self.grade,
                pieces=PIECES,
                gap_mm=10 * round(probe.least_gap_mm / 10 + 2),
            )
            records = self.bench.sort(self.config, probe)
            if not probe.is_spent:
                fault = f"only {len(records)} of {PIECES} pieces were seen"
            elif probe.was_crowded:
                fault = "two pieces lay too close together"
            elif missed := [
                record.reason
                for record in sorted(records, key=lambda r: r.number)[:PIECES]
                if record.pin is None
            ]:
                fault = f"a pulse was withheld, as {missed[0]}"
            else:
                return round(self.operator.answer(Question.IN_BIN, grade=self.grade))
            print(f"That row does not count: {fault}.")
        raise RefusedError(fault)
