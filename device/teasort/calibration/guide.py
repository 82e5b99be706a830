"""The steps of a calibration, in order. Each part is saved as soon as it is whole."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeVar

from teasort.calibration.bare_belt import BareBelt, study_bare_belt
from teasort.calibration.bench import Bench
from teasort.calibration.light import best_focus_mm, lock_light, snapshot, without_smear
from teasort.calibration.operator import Operator, Question, RefusedError, Task
from teasort.calibration.target import PATTERN_MM, measure_scale
from teasort.calibration.timing import GateTrial
from teasort.calibration.travel import Travel, measure_travel
from teasort.config.editing import Draft
from teasort.config.settings import Config
from teasort.errors import TeasortError
from teasort.terminal import printable

T = TypeVar("T")
Part = Literal["light", "belt", "gates"]

_ATTEMPTS = 4
_BARE_S, _RECORDED_BARE_S = 2.0, 0.5
_LEAST_SPEED_CHANGE = 0.25
_SLOWEST_FOR_LAG_MM_S = 300  # below this a millimetre is over 6 ms of lag, and the data sheet knows better

# What is measured here may be missing or wrong in the file. These stand in until then.
_STAND_INS: dict[str, dict[str, Any]] = {
    "camera": {"mm_per_px": 0.2, "exposure_us": 1000, "colour_gains": [2.0, 1.8]},
    "belt": {"width_mm": 100, "speed_mm_s": 400},
    "encoder": {"mm_per_pulse": 2},
    "gate": {"distance_mm": 300},
}
_MEASURED = (*(key for keys in _STAND_INS.values() for key in keys), "frames_per_s", "eye_mm", "max_on_ms")


def open_draft(path: Path) -> Draft:
    return Draft(path, _STAND_INS, _MEASURED)


class Guide:
    def __init__(self, draft: Draft, bench: Bench, operator: Operator) -> None:
        self._draft, self._bench, self._operator = draft, bench, operator
        self._is_recording = self._config.camera.is_recording
        self._bare: BareBelt | None = None

    @property
    def _config(self) -> Config:
        return self._draft.config

    def run(self, only: Part | None = None) -> None:
        if only == "gates" and self._draft.stood_in - {"distance_mm", "exposure_us", "colour_gains"}:
            raise TeasortError("the belt has not been measured yet; run calibrate without --only")
        if only != "gates":
            self._attempt(self._light)
            if only != "light":
                self._save()
                view_before_mm = self._config.view().length_mm
                self._belt()
                self._keep_gates_in_place(view_before_mm)
            self._save()
        if only == "belt" and self._config.gate:
            print(
                "If the camera has moved along the belt, or the gates were never timed, go on with --only gates."
            )
        if only == "gates" or (only is None and self._config.gate and not self._is_recording):
            self._gates()
        self._draft.require_workable()

    def _light(self) -> None:
        if self._is_recording:
            self._draft.set(belt={"colour": "dark" if self._bare_belt().is_dark else "light"})
            return
        is_light = self._operator.answer(Question.IS_LIGHT, self._config.belt.colour == "light")
        self._operator.do(Task.CLEAR_BELT if is_light else Task.LAY_PAPER)
        self._draft.set(
            camera=lock_light(self._bench, self._config), belt={"colour": "light" if is_light else "dark"}
        )
        if not is_light:
            self._operator.do(Task.CLEAR_BELT)
        self._bare = None
        self._bare_belt()

    def _bare_belt(self) -> BareBelt:
        if self._bare is None:
            with self._bench.film(self._config) as film:
                self._bare = study_bare_belt(film, _RECORDED_BARE_S if self._is_recording else _BARE_S)
        return self._bare

    def _belt(self) -> None:
        pattern_mm = 0 if self._is_recording else self._operator.answer(Question.PATTERN_MM, PATTERN_MM)
        mm_per_px = self._attempt(partial(self._scale, pattern_mm)) if pattern_mm else None
        travel, (picture, box, _, weave_px) = (
            self._attempt(partial(self._travel, "its usual")),
            self._bare_belt(),
        )
        is_sideways = travel.direction in ("left", "right")
        start_px, width_px, across_px = (
            (box.y, box.height, len(picture)) if is_sideways else (box.x, box.width, picture.shape[1])
        )
        mm_per_px = round(mm_per_px or self._operator.answer(Question.WIDTH_MM) / width_px, 5)
        self._draft.set(
            camera={"mm_per_px": mm_per_px, "direction": travel.direction},
            belt={
                "width_mm": round(width_px * mm_per_px, 1),
                "offset_mm": round((start_px + (width_px - across_px) / 2) * mm_per_px, 1),
                "weave_mm": round(weave_px * mm_per_px, 2),
                "speed_mm_s": round(travel.px_per_s * mm_per_px, 1),
            },
        )
        if travel.px_per_pulse:
            self._draft.set(encoder={"mm_per_pulse": round(travel.px_per_pulse * mm_per_px, 5)})
        if not self._is_recording:
            self._draft.set(camera=without_smear(self._config))

    def _keep_gates_in_place(self, view_before_mm: float) -> None:
        """Distances count from the end of the view, which moves when the camera is raised or lowered."""
        shift_mm = (view_before_mm - self._config.view().length_mm) / 2
        if abs(shift_mm) > 0.5 and not self._draft.stood_in & {"mm_per_px", "distance_mm"}:
            for index, gate in enumerate(self._config.gate):
                self._draft.set(gate={index: {"distance_mm": round(max(1, gate.distance_mm + shift_mm), 1)}})

    def _scale(self, pattern_mm: float) -> float:
        self._operator.do(Task.LAY_TARGET)
        if self._config.camera.focus_mm and self._config.camera.source != "usb":
            self._draft.set(camera={"focus_mm": best_focus_mm(self._bench, self._config)})
        return measure_scale(snapshot(self._bench, self._config), pattern_mm)

    def _travel(self, pace: str) -> Travel:
        if not self._is_recording:
            self._operator.do(Task.SEND_TARGET, pace=pace)
        with self._bench.film(self._config) as film:
            return measure_travel(
                film, self._bare_belt(), bool(self._config.encoder) and not self._is_recording
            )

    def _gates(self) -> None:
        if self._is_recording or not self._config.gate:
            raise TeasortError(
                "gates can be timed only on a live camera, with a [[gate]] in the configuration"
            )
        if self._bare is None:
            self._attempt(self._look_at_bare_belt)
            speed_mm_s = self._attempt(partial(self._speed_mm_s, "its usual"))
        else:
            speed_mm_s = self._config.belt.speed_mm_s
        for index in range(len(self._config.gate)):
            self._attempt(partial(self._time_gate, index, speed_mm_s))
            self._save()
        if speed_mm_s < _SLOWEST_FOR_LAG_MM_S or not self._operator.answer(Question.CAN_SLOW, True):
            return
        slow_mm_s = self._attempt(partial(self._other_speed_mm_s, speed_mm_s))
        for index in range(len(self._config.gate)):
            self._attempt(partial(self._time_lag, index, speed_mm_s, slow_mm_s))
            self._save()
        print("Set the belt back to its usual speed.")

    def _look_at_bare_belt(self) -> None:
        self._operator.do(Task.CLEAR_BELT)
        self._bare_belt()

    def _speed_mm_s(self, pace: str) -> float:
        return self._travel(pace).px_per_s * self._config.camera.mm_per_px

    def _other_speed_mm_s(self, usual_mm_s: float) -> float:
        speed_mm_s = self._speed_mm_s("half")
        if abs(speed_mm_s / usual_mm_s - 1) < _LEAST_SPEED_CHANGE:
            raise RefusedError(f"the belt runs at {speed_mm_s:.0f} mm/s, too near its usual {usual_mm_s:.0f}")
        return speed_mm_s

    def _time_gate(self, index: int, speed_mm_s: float) -> None:
        gate, ask = self._config.gates()[index], self._operator.answer
        distance_mm = ask(Question.TAPE_MM, grade=gate.grade) - self._config.view().length_mm / 2
        if distance_mm <= 0:
            raise RefusedError("that would put the gate inside the camera's view")
        lag_ms = ask(Question.RATED_LAG_MS, gate.lag_ms, grade=gate.grade)
        self._draft.set(gate={index: {"distance_mm": round(distance_mm, 1), "lag_ms": lag_ms}})
        distance_mm += self._trial(gate.grade, speed_mm_s).error_mm(is_guess_rough=True)
        self._draft.set(gate={index: {"distance_mm": round(distance_mm, 1)}})

    def _time_lag(self, index: int, usual_mm_s: float, slow_mm_s: float) -> None:
        """The gate is right at the usual speed, so what it misses by at another comes from its lag."""
        gate = self._config.gates()[index]
        error_mm = self._trial(gate.grade, slow_mm_s).error_mm(is_guess_rough=False)
        lag_ms = max(0.0, gate.lag_ms + 1000 * error_mm / (usual_mm_s - slow_mm_s))
        distance_mm = gate.distance_mm + (lag_ms - gate.lag_ms) / 1000 * usual_mm_s
        self._draft.set(gate={index: {"distance_mm": round(distance_mm, 1), "lag_ms": round(lag_ms, 1)}})

    def _trial(self, grade: str, speed_mm_s: float) -> GateTrial:
        # A few pieces show the picture too little of the speed, and like pieces could pass for a stain.
        belt = {"speed_mm_s": speed_mm_s, "speed_from_picture": False, "length_mm": None}
        return GateTrial(self._bench, self._operator, self._config.but(belt=belt, trigger=None), grade)

    def _attempt(self, step: Callable[[], T]) -> T:
        for _ in range(0 if self._is_recording else _ATTEMPTS - 1):
            try:
                return step()
            except RefusedError as refusal:
                print(printable(f"Refused: {refusal}. Try again, or press Ctrl-C."))
        return step()

    def _save(self) -> None:
        for line in self._draft.save():
            print(printable(f"  {line}"))
        print(printable(f"Saved in {self._draft.path}"))
