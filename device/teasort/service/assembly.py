"""Build the parts of a line from its configuration. The daemon and the simulator both start here."""

from collections.abc import Callable
from functools import partial

from teasort.hardware.cameras import Camera, FolderCamera, VideoCamera
from teasort.hardware.gate_loop import GatePlan
from teasort.hardware.pins import EdgeCounter, PinDriver, TickSource
from teasort.line.odometer import EncoderOdometer, Odometer, SetSpeed
from teasort.line.sorter import ItemRecord, Sorter
from teasort.line.watcher import BeltWatcher
from teasort.recognition.model import Model
from teasort.service.config import Config
from teasort.simulation.motion import Motion, SimulatedEncoder


def make_odometer(config: Config) -> Odometer:
    return (
        EncoderOdometer(config.encoder.mm_per_pulse) if config.encoder else SetSpeed(config.belt.speed_mm_s)
    )


def make_sorter(
    config: Config, model: Model, frame_px: tuple[int, int], on_record: Callable[[ItemRecord], None]
) -> Sorter:
    watcher = BeltWatcher(config.view(frame_px), config.belt.shortest_item_mm)
    return Sorter(model, config.layout(), watcher, make_odometer(config), on_record)


def make_gate_plan(config: Config) -> GatePlan:
    encoder = config.encoder
    open_encoder: Callable[[object], TickSource] | None = None
    if encoder and encoder.source == "simulated":
        open_encoder = SimulatedEncoder(Motion.steady(config.belt.speed_mm_s), encoder.mm_per_pulse).open
    elif encoder and encoder.pin is not None:
        open_encoder = partial(EdgeCounter, pin=encoder.pin)
    driver = PinDriver(config.gpio.driver, config.gpio.trace)
    return GatePlan(driver, config.layout().valves, make_odometer(config), open_encoder)


def open_camera(config: Config) -> Camera:
    camera = config.camera
    if camera.source == "simulated":
        from teasort.simulation.live_camera import SimulatedCamera

        return SimulatedCamera(config)
    assert camera.path is not None
    if camera.source == "video":
        return VideoCamera(camera.path, camera.frames_per_s)
    return FolderCamera(camera.path, camera.rate_hz)
