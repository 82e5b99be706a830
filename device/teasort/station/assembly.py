"""Build the parts of a line from its configuration. The daemon and the simulator both start here."""

from functools import partial

from teasort.alarms import Alarms
from teasort.config.settings import AnyConfig, CameraSettings, Config, StillConfig
from teasort.hardware.cameras import Camera, FolderCamera, VideoCamera
from teasort.hardware.gate_loop import GatePlan, InputOpener
from teasort.hardware.pi_camera import LiveSettings, PiCamera
from teasort.hardware.pins import EdgeCounter, PinDriver
from teasort.hardware.usb_camera import UsbCamera
from teasort.line.blemishes import BeltStains
from teasort.line.health import PictureHealth
from teasort.line.ledger import Ledger
from teasort.line.lookout import Lookout
from teasort.line.odometer import EncoderOdometer, Odometer, PictureOdometer, SetSpeed
from teasort.line.photo_eye import TriggeredWatcher
from teasort.line.sorter import Sorter
from teasort.line.speedometer import Speedometer
from teasort.line.watcher import BeltWatcher
from teasort.recognition.model import Model
from teasort.station.still import CLOCK_MM_S

_BUTTON_BOUNCE_S = 0.05


def make_odometer(config: AnyConfig) -> Odometer:
    if isinstance(config, StillConfig):
        return SetSpeed(CLOCK_MM_S)
    if config.encoder:
        return EncoderOdometer(config.encoder.mm_per_pulse)
    return (PictureOdometer if config.belt.speed_from_picture else SetSpeed)(config.belt.speed_mm_s)


def make_sorter(
    config: Config, model: Model, frame_px: tuple[int, int], readout_s: float, ledger: Ledger, alarms: Alarms
) -> Sorter:
    belt, view, odometer = config.belt, config.view(frame_px), make_odometer(config)
    lookout = Lookout(
        view,
        readout_s,
        belt.shortest_item_mm,
        belt.weave_mm,
        belt.colour == "dark",
        odometer,
        TriggeredWatcher(view.length_mm, config.trigger.eye_mm)
        if config.trigger
        else BeltWatcher(view.length_mm),
        Speedometer(view, belt.speed_mm_s, odometer, alarms, config.takes_speed_from_picture),
        PictureHealth(alarms, belt.colour == "dark", view.mm_per_px),
        BeltStains(belt.length_mm) if belt.length_mm else None,
        alarms,
    )
    return Sorter(model, config.layout(), lookout, ledger)


def make_gate_plan(config: AnyConfig, simulated_encoder: InputOpener | None = None) -> GatePlan:
    open_encoder: InputOpener | None = None
    open_trigger: InputOpener | None = None
    if isinstance(config, StillConfig):
        if config.still.button_pin is not None:
            open_trigger = partial(
                EdgeCounter, pin=config.still.button_pin, level=False, quiet_s=_BUTTON_BOUNCE_S
            )
    else:
        if (encoder := config.encoder) and encoder.source == "simulated":
            open_encoder = simulated_encoder
        elif encoder and encoder.pin is not None:
            open_encoder = partial(
                EdgeCounter, pin=encoder.pin, quiet_s=0.1 * encoder.mm_per_pulse / config.belt.speed_mm_s
            )
        if trigger := config.trigger:
            open_trigger = partial(EdgeCounter, pin=trigger.pin, level=not trigger.active_low)
    gpio = config.gpio
    driver = PinDriver(gpio.driver, gpio.trace, gpio.inputs)
    return GatePlan(
        driver,
        config.layout().valves,
        make_odometer(config),
        open_encoder,
        open_trigger,
        gpio.pause_pin,
        gpio.fault_lamp_pin,
    )


def open_camera(camera: CameraSettings) -> Camera:
    if camera.path and camera.source == "video":
        return VideoCamera(camera.path, camera.frames_per_s)
    if camera.path and camera.source == "folder":
        return FolderCamera(camera.path, camera.rate_hz)
    assert camera.exposure_us is not None
    settings = LiveSettings(
        camera.index,
        (camera.width_px, camera.height_px),
        camera.rate_hz,
        camera.exposure_us,
        camera.gain,
        tuple(camera.colour_gains) if camera.colour_gains else None,
        camera.focus_mm,
        tuple(camera.sensor_mode) if camera.sensor_mode else None,
        None if camera.readout_ms is None else camera.readout_ms / 1000,
    )
    return PiCamera(settings) if camera.source == "picamera" else UsbCamera(settings)
