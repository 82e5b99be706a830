"""The settings of a line. docs/configuration.md explains each key."""

import os
import unicodedata
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo

from teasort.line.layout import Direction, Layout, Valve
from teasort.line.view import View


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    return (info.context or {}).get("folder", Path.cwd()) / os.path.expanduser(path)  # noqa: PTH111  # Path's raises


FilePath = Annotated[Path, Field(strict=False), AfterValidator(_beside_the_file)]
Name = Annotated[str, AfterValidator(lambda name: unicodedata.normalize("NFC", name))]
Pin = Annotated[int, Field(ge=0, le=27)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False, defer_build=True)


class CameraSettings(Section):
    source: Literal["video", "folder", "simulated"]
    mm_per_px: float = Field(ge=0.01, le=5)
    path: FilePath | None = None
    frames_per_s: float | None = Field(None, ge=1, le=500)
    width_px: int = Field(1456, ge=64, le=8192)
    height_px: int = Field(1088, ge=64, le=8192)
    direction: Direction = "down"

    @property
    def rate_hz(self) -> float:
        return self.frames_per_s or 60


class BeltSettings(Section):
    width_mm: float = Field(ge=10, le=5000)
    speed_mm_s: float = Field(ge=10, le=5000)
    channels: int = Field(1, ge=1, le=64)
    items_per_s: float = Field(10, gt=0, le=2000)
    shortest_item_mm: float = Field(5, ge=0.5, le=200)


class EncoderSettings(Section):
    mm_per_pulse: float = Field(ge=0.05, le=50)
    source: Literal["gpio", "simulated"] = "gpio"
    pin: Pin | None = None


class ValveSettings(Section):
    lag_ms: float = Field(10, ge=0, le=1000)
    pulse_ms: float = Field(12, ge=1, le=2000)
    min_pulse_ms: float = Field(5, ge=1, le=2000)
    max_on_ms: float = Field(250, ge=1, le=10_000)
    max_duty: float = Field(0.5, gt=0, le=1)
    reach_mm: float = Field(10, ge=1, le=500)
    active_low: bool = False


class GateSettings(ValveSettings):
    """A row of outputs for one grade. A valve key that it leaves out comes from [valves]."""

    grade: Name
    distance_mm: float = Field(gt=0, le=50_000)
    pins: list[Pin]


class GpioSettings(Section):
    driver: Literal["lgpio", "mock"] = "lgpio"
    trace: FilePath | None = None


class SerialSettings(Section):
    port: str = Field(min_length=1)
    baud: int = Field(115_200, ge=300, le=4_000_000)


class SimulationSettings(Section):
    seed: int = Field(0, ge=0)
    seconds: float | None = Field(None, gt=0, le=1e6)
    scatter: bool = False
    items: FilePath | None = None


class Config(Section):
    model: FilePath | None = None
    camera: CameraSettings
    belt: BeltSettings
    encoder: EncoderSettings | None = None
    valves: ValveSettings = ValveSettings()
    gate: list[GateSettings] = []
    gpio: GpioSettings = GpioSettings()
    serial: SerialSettings | None = None
    simulation: SimulationSettings = SimulationSettings()

    def gates(self) -> list[GateSettings]:
        """Each gate with the shared valve settings filled in."""
        return [
            gate.model_copy(
                update={key: value for key, value in self.valves if key not in gate.model_fields_set}
            )
            for gate in self.gate
        ]

    def layout(self) -> Layout:
        valves = [
            Valve(
                pin,
                gate.grade,
                channel,
                gate.distance_mm,
                gate.reach_mm,
                gate.lag_ms / 1000,
                gate.pulse_ms / 1000,
                gate.min_pulse_ms / 1000,
                gate.max_on_ms / 1000,
                gate.max_duty,
                gate.active_low,
            )
            for gate in self.gates()
            for channel, pin in enumerate(gate.pins)
        ]
        return Layout(self.belt.width_mm, self.belt.channels, tuple(valves))

    def view(self, frame_px: tuple[int, int] | None = None) -> View:
        frame_px = frame_px or (self.camera.width_px, self.camera.height_px)
        return View(frame_px, self.camera.mm_per_px, self.belt.width_mm, self.camera.direction)
