"""A calibration on the simulated line, with a simulated operator who knows only what a real one could find out."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import cv2
import numpy as np

from teasort.calibration.bench import Film, Shot
from teasort.calibration.operator import Question, Task, wording
from teasort.calibration.probe import Probe
from teasort.calibration.target import PATTERN_MM, SQUARE_MM, draw_target
from teasort.config.settings import Config
from teasort.line.layout import Footprint
from teasort.line.ledger import ItemRecord
from teasort.recognition.bundle import load_bundle
from teasort.simulation.belt import SimulatedBelt
from teasort.simulation.drawing import Sprite
from teasort.simulation.feed import Placed
from teasort.simulation.motion import Motion, SimulatedEncoder
from teasort.simulation.supplies import LONGEST_MM, RenderedTea, turned
from teasort.simulation.virtual import VirtualWorld, run_virtual
from teasort.vision.geometry import rescale

# How the simulated camera, printer, tape and data sheet are off.
RIGHT_EXPOSURE_US, RIGHT_RED_BLUE, RIGHT_FOCUS_MM = 420, (2.3, 1.5), 310
_BLUR_PX_PER_DIOPTRE = 2.5
_PRINTED_SHARE, _RULER_MM = 0.97, 0.5
_TAPE_ERROR_MM, _DATA_SHEET_ERROR = 8, 0.3


class Rehearsal:
    """Both the bench and its operator."""

    def __init__(self, truth: Config) -> None:
        self._truth = truth.but(simulation={"seconds": 1, "event": []})
        self._rng = np.random.default_rng(truth.simulation.seed)
        self._model = load_bundle(None).model
        self._speed_mm_s = self._set_speed_mm_s = truth.belt.speed_mm_s
        self.on_belt: list[tuple[Placed, Sprite]] = []
        self._bins: list[str | None] = []

    def do(self, task: Task, **details: Any) -> None:
        print(wording(task, details))
        length_mm = self._truth.view().length_mm
        if "pace" in details:
            self._set_speed_mm_s = self._truth.belt.speed_mm_s * (0.55 if details["pace"] == "half" else 1)
        self._speed_mm_s = 0 if task in (Task.LAY_TARGET, Task.LAY_PAPER) else self._set_speed_mm_s
        self.on_belt = []
        if task in (Task.LAY_TARGET, Task.SEND_TARGET):
            self.place(
                self._target(),
                length_mm * (0.5 if task is Task.LAY_TARGET else 1.4),
                self._truth.belt.width_mm / 2,
            )
        elif task is Task.FEED_PIECES:
            middle_mm = sum(self._truth.layout().edges_mm(0)) / 2
            for piece in range(details["pieces"]):
                shoot = RenderedTea("bud_2_leaves").draw(self._rng, self._truth.camera.mm_per_px)[1]
                self.place(shoot, 1.5 * length_mm + piece * (details["gap_mm"] + LONGEST_MM), middle_mm)

    def answer(self, question: Question, default: float | None = None, **details: Any) -> float:
        truth, error = self._truth, self._rng.uniform(-1, 1)
        gate = next((gate for gate in truth.gates() if gate.grade == details.get("grade")), None)
        answers: dict[Question, float] = {
            Question.IS_LIGHT: 1,
            Question.CAN_SLOW: 1,
            Question.PATTERN_MM: _RULER_MM * round(_PRINTED_SHARE * PATTERN_MM / _RULER_MM),
            Question.WIDTH_MM: round(truth.belt.width_mm),
            Question.IN_BIN: self._bins.count(details.get("grade", "")),
            Question.TAPE_MM: round(gate.distance_mm + truth.view().length_mm / 2 + error * _TAPE_ERROR_MM)
            if gate
            else 0,
            Question.RATED_LAG_MS: round(gate.lag_ms * (1 + error * _DATA_SHEET_ERROR)) if gate else 0,
        }
        print(wording(question, details), "yes" if question.value[2] == 1 else f"{answers[question]:g}")
        return answers[question]

    def place(self, sprite: Sprite, mark_mm: float, across_mm: float) -> None:
        length_mm, width_mm = np.multiply(sprite.opacity.shape, self._truth.camera.mm_per_px / 2)
        footprint = Footprint(
            mark_mm - length_mm, mark_mm + length_mm, across_mm - width_mm, across_mm + width_mm
        )
        self.on_belt.append((Placed("piece", footprint), sprite))

    @contextmanager
    def film(self, config: Config) -> Iterator[Film]:
        truth, camera, motion = self._truth, config.camera, Motion.steady(self._speed_mm_s)
        belt, film = SimulatedBelt(truth, iter(self.on_belt)), Film(iter(()), [], 0)
        encoder = (
            SimulatedEncoder(motion, truth.encoder.mm_per_pulse)
            if truth.encoder and self._speed_mm_s
            else None
        )
        red, blue = np.divide(camera.colour_gains or RIGHT_RED_BLUE, RIGHT_RED_BLUE)
        gains = (
            np.diag([blue, 1, red])
            * (camera.exposure_us or RIGHT_EXPOSURE_US)
            * camera.gain
            / RIGHT_EXPOSURE_US
        )
        blur_px = _BLUR_PX_PER_DIOPTRE * abs(
            1000 / (camera.focus_mm or RIGHT_FOCUS_MM) - 1000 / RIGHT_FOCUS_MM
        )

        def shots() -> Iterator[Shot]:
            for at_s in itertools.count(0, 1 / truth.camera.rate_hz):
                film.ticks.extend(encoder.ticks_until(at_s) if encoder else [])
                picture = cv2.transform(belt.frame(motion.position_mm(at_s)), gains)
                yield Shot(at_s, cv2.GaussianBlur(picture, (0, 0), blur_px) if blur_px > 0.1 else picture)

        yield film._replace(shots=shots())

    def sort(self, config: Config, probe: Probe) -> list[ItemRecord]:
        world = VirtualWorld(self._truth.but(belt={"speed_mm_s": self._speed_mm_s}), iter(self.on_belt))
        trial = run_virtual(config, self._model, world=world, router=probe)
        self._bins = trial.landing.bins
        return trial.records

    def _target(self) -> Sprite:
        card = cv2.cvtColor(cv2.convertScaleAbs(draw_target(100), alpha=0.8, beta=28), cv2.COLOR_GRAY2BGRA)
        scale = _PRINTED_SHARE * SQUARE_MM / self._truth.camera.mm_per_px / 100
        return turned(Sprite.from_layers(rescale(card, scale)), self._rng.uniform(-6, 6))
