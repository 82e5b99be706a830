"""What the configuration's events make of the simulated world at any time."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from teasort.config.reading import load_config, require_belt
from teasort.config.settings import Config
from teasort.errors import TeasortError
from teasort.recognition.model import Model, Verdict
from teasort.simulation.motion import Motion
from teasort.vision.cutout import Cutout


def true_line(config: Config) -> Config:
    """The line that the simulator builds: as configured, unless `simulation.truth` says that it differs."""
    if (path := config.simulation.truth) is None:
        return config
    truth = require_belt(load_config(path), path, "simulate")
    if truth.view().frame_px != config.view().frame_px or bool(truth.encoder) < bool(config.encoder):
        raise TeasortError(
            f"{path}: the true line needs the frame size and the encoder of the configured one"
        )
    return truth.but(simulation=config.simulation, belt={"items_per_s": config.belt.items_per_s})


def script_motion(config: Config) -> Motion:
    return Motion([(0.0, config.belt.speed_mm_s), *_changes(config, "speed_mm_s")])


def lamp_at(config: Config, at_s: float) -> float:
    return [1.0, *(level for start_s, level in _changes(config, "lamp") if start_s <= at_s)][-1]


def camera_at(config: Config, at_s: float) -> str:
    return ["working", *(state for start_s, state in _changes(config, "camera") if start_s <= at_s)][-1]


def _changes(config: Config, key: str) -> list[tuple[float, Any]]:
    events = sorted(config.simulation.event, key=lambda event: event.at_s)
    return [(event.at_s, getattr(event, key)) for event in events if getattr(event, key) is not None]


@dataclass(frozen=True)
class _SlowModel(Model):
    extra_s: float = 0.0

    def grade(self, cutouts: Sequence[Cutout]) -> list[Verdict]:
        time.sleep(self.extra_s * len(cutouts))
        return super().grade(cutouts)


def slowed(model: Model, config: Config) -> Model:
    """The model as a slower machine would run it, if the simulation asks for that."""
    extra_ms = config.simulation.grading_ms if config.camera.source == "simulated" else 0
    return _SlowModel(**vars(model), extra_s=extra_ms / 1000) if extra_ms else model
