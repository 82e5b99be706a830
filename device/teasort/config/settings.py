"""The settings of a line, or of a still station. docs/configuration.md explains each key."""

import ipaddress
import os
import unicodedata
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo

from teasort.line.layout import Direction, Layout, Valve
from teasort.line.view import View


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    if "\0" in str(path):
        raise ValueError("a path cannot hold a null character")
    # Path.expanduser raises for an unknown user.
    return (info.context or {}).get("folder", Path.cwd()) / os.path.expanduser(path)  # noqa: PTH111


FilePath = Annotated[Path, Field(strict=False), AfterValidator(_beside_the_file)]
Name = Annotated[str, AfterValidator(lambda name: unicodedata.normalize("NFC", name))]
Pin = Annotated[int, Field(ge=0, le=27)]
Side = Annotated[int, Field(ge=64, le=8192)]
Gain = Annotated[float, Field(gt=0, le=32)]  # 0 would mean automatic


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False, defer_build=True)

    def but(self, **values: Any) -> Self:
        """A copy with other values, unchecked. A dictionary changes keys within a section."""
        return self.model_copy(
            update={
                key: getattr(self, key).but(**value) if isinstance(value, dict) else value
                for key, value in values.items()
            }
        )


class CameraSettings(Section):
    source: Literal["picamera", "usb", "video", "folder", "simulated"]
    mm_per_px: float | None = Field(None, ge=0.01, le=5)
    path: FilePath | None = None
    index: int = Field(0, ge=0, le=63)
    frames_per_s: float | None = Field(None, ge=1, le=500)
    width_px: Side = 1456
    height_px: Side = 1088
    exposure_us: int | None = Field(None, ge=10, le=1_000_000)
    gain: Gain = 1
    colour_gains: list[Gain] | None = Field(None, min_length=2, max_length=2)
    focus_mm: float | None = Field(None, ge=30, le=100_000)
    sensor_mode: list[Side] | None = Field(None, min_length=2, max_length=2)
    readout_ms: float | None = Field(None, ge=0, le=200)

    @property
    def is_recording(self) -> bool:
        return self.source in ("video", "folder")

    @property
    def is_real(self) -> bool:
        return isinstance(self.source, str) and not self.is_recording and self.source != "simulated"

    @property
    def rate_hz(self) -> float:
        return self.frames_per_s or (60 if self.source == "simulated" else 30)


class BeltCameraSettings(CameraSettings):
    mm_per_px: float = Field(ge=0.01, le=5)
    direction: Direction = "down"


class BeltSettings(Section):
    width_mm: float = Field(ge=10, le=5000)
    speed_mm_s: float = Field(ge=10, le=5000)
    offset_mm: float = Field(0, ge=-2500, le=2500)
    channels: int = Field(1, ge=1, le=64)
    items_per_s: float = Field(10, gt=0, le=2000)
    shortest_item_mm: float = Field(5, ge=0.5, le=200)
    speed_from_picture: bool = True
    colour: Literal["light", "dark"] = "light"
    weave_mm: float = Field(0, ge=0, le=20)
    length_mm: float | None = Field(None, ge=500, le=200_000)


class EncoderSettings(Section):
    mm_per_pulse: float = Field(ge=0.05, le=50)
    source: Literal["gpio", "simulated"] = "gpio"
    pin: Pin | None = None


class TriggerSettings(Section):
    pin: Pin
    eye_mm: float = Field(gt=0, le=10_000)
    active_low: bool = True


class ValveSettings(Section):
    kind: Literal["jet", "flap"] = "jet"
    lag_ms: float = Field(1000 * Valve.lag_s, ge=0, le=1000)
    pulse_ms: float = Field(1000 * Valve.pulse_s, ge=1, le=2000)
    min_pulse_ms: float = Field(1000 * Valve.min_pulse_s, ge=1, le=2000)
    max_on_ms: float = Field(1000 * Valve.max_on_s, ge=1, le=10_000)
    max_duty: float = Field(Valve.max_duty, gt=0, le=1)
    reach_mm: float = Field(Valve.reach_mm, ge=1, le=500)
    active_low: bool = False


class GateSettings(ValveSettings):
    """A row of outputs for one grade. A valve key that it leaves out comes from [valves]."""

    grade: Name
    distance_mm: float = Field(gt=0, le=50_000)
    pins: list[Pin]


class StillSettings(Section):
    button_pin: Pin | None = None
    every_s: float | None = Field(None, ge=0.1, le=86_400)


class OutputSettings(Section):
    grade: Name
    pin: Pin
    pulse_ms: float = Field(500, ge=5, le=10_000)
    active_low: bool = False


class GpioSettings(Section):
    driver: Literal["lgpio", "mock"] = "lgpio"
    pause_pin: Pin | None = None
    fault_lamp_pin: Pin | None = None
    trace: FilePath | None = None
    inputs: FilePath | None = None


class SerialSettings(Section):
    port: str = Field(min_length=1)
    baud: int = Field(115_200, ge=300, le=4_000_000)
    totals_every_s: float = Field(10, ge=1, le=3600)


class PageSettings(Section):
    enabled: bool = True
    address: Annotated[str, AfterValidator(lambda text: str(ipaddress.ip_address(text)))] = "127.0.0.1"
    port: int = Field(8032, ge=0, le=65_535)


class RecordSettings(Section):
    max_mb: float = Field(64, ge=0.1, le=100_000)
    unsure_items: int = Field(500, ge=0, le=100_000)


class EventSettings(Section):
    """A change in the simulated world, which holds until another undoes it."""

    at_s: float = Field(ge=0)
    speed_mm_s: float | None = Field(None, ge=0, le=5000)
    lamp: float | None = Field(None, ge=0, le=4)
    camera: Literal["working", "stalled", "absent"] | None = None


class SimulationSettings(Section):
    seed: int = Field(0, ge=0)
    seconds: float | None = Field(None, gt=0, le=1e6)
    scatter: bool = False
    items: FilePath | None = None
    batch: Name | None = None
    truth: FilePath | None = None
    grading_ms: float = Field(0, ge=0, le=1000)
    event: list[EventSettings] = []


class _Common(Section):
    """What a line and a still station have in common."""

    model: FilePath | None = None
    state: FilePath | None = None
    camera: CameraSettings
    gpio: GpioSettings = GpioSettings()
    serial: SerialSettings | None = None
    page: PageSettings = PageSettings()
    records: RecordSettings = RecordSettings()


class StillConfig(_Common):
    still: StillSettings
    output: list[OutputSettings] = []

    def layout(self) -> Layout:
        valves = [
            Valve(
                each.pin,
                each.grade,
                0,
                0,
                lag_s=0,
                pulse_s=each.pulse_ms / 1000,
                max_on_s=each.pulse_ms / 500,
                max_duty=1,
                active_low=each.active_low,
            )
            for each in self.output
        ]
        return Layout(1, 1, tuple(valves))


class Config(_Common):
    camera: BeltCameraSettings
    belt: BeltSettings
    encoder: EncoderSettings | None = None
    trigger: TriggerSettings | None = None
    valves: ValveSettings = ValveSettings()
    gate: list[GateSettings] = []
    simulation: SimulationSettings = SimulationSettings()

    @property
    def takes_speed_from_picture(self) -> bool:
        return self.belt.speed_from_picture and self.encoder is None

    @property
    def farthest_mm(self) -> float:
        """From where the belt comes into view to the last gate."""
        return self.view().length_mm + max((gate.distance_mm for gate in self.gate), default=0)

    def gates(self) -> list[GateSettings]:
        """Each gate with the shared valve settings filled in."""
        return [
            gate.but(**{key: value for key, value in self.valves if key not in gate.model_fields_set})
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
                gate.kind == "flap",
            )
            for gate in self.gates()
            for channel, pin in enumerate(gate.pins)
        ]
        return Layout(self.belt.width_mm, self.belt.channels, tuple(valves))

    def view(self, frame_px: tuple[int, int] | None = None) -> View:
        frame_px = frame_px or (self.camera.width_px, self.camera.height_px)
        return View(
            frame_px, self.camera.mm_per_px, self.belt.width_mm, self.camera.direction, self.belt.offset_mm
        )


AnyConfig = Config | StillConfig
