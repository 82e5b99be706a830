"""A Raspberry Pi camera through picamera2, with nothing left to its automatic controls."""

from typing import Any, NamedTuple

from teasort.arrays import Picture
from teasort.errors import TeasortError
from teasort.hardware.cameras import CameraError, DropCounter
from teasort.line.lookout import Frame

_FORMAT = "RGB888"  # which, in picamera2, is B, G, R in memory
_SETTLING_FRAMES = 12
_TOLERANCE = 0.1
_EXPOSURE_STEP_US = 30  # exposures come in whole sensor lines


class SensorMode(NamedTuple):
    size_px: tuple[int, int]
    readout_s: float


# The first of each is the quickest that sees the whole sensor. Readout is taken as the shortest frame period.
_MODES = {
    "imx708": (
        SensorMode((2304, 1296), 1 / 56.03),
        SensorMode((1536, 864), 1 / 120.13),
        SensorMode((4608, 2592), 1 / 14.35),
    ),
    "imx296": (SensorMode((1456, 1088), 0.0),),
}


class LiveSettings(NamedTuple):
    number: int
    size_px: tuple[int, int]
    frames_per_s: float
    exposure_us: int
    gain: float
    colour_gains: tuple[float, ...] | None = None
    focus_mm: float | None = None
    sensor_mode: tuple[int, ...] | None = None
    readout_s: float | None = None


def picamera_class() -> Any:
    try:
        from picamera2 import Picamera2
    except ImportError as error:
        remedy = "install python3-picamera2 with apt, and make the venv with --system-site-packages"
        raise TeasortError(f"cannot import picamera2 ({error}); {remedy}") from None
    except ValueError as error:
        remedy = (
            "pip has put a newer numpy over the system's; run the installer again, which keeps the system's"
        )
        raise TeasortError(f"cannot import picamera2 ({error}); {remedy}") from None
    return Picamera2


class PiCamera:
    has_ended = False

    def __init__(self, settings: LiveSettings) -> None:
        self.size_px = settings.size_px
        self.readout_s = 0.0
        self.dropped_frames = 0
        self._drops = DropCounter(settings.frames_per_s)
        self._job: Any = None
        self._request: Any = None
        self._unsettled_frames = 0
        try:
            self._camera = picamera_class()(settings.number)
        except (IndexError, OSError, RuntimeError) as error:
            raise CameraError(f"no camera {settings.number} ({error}); check its ribbon cable") from None
        try:
            self._start(settings)
        except BaseException as error:
            self._camera.close()
            if isinstance(error, OSError | RuntimeError):
                raise CameraError(f"the camera would not start: {error}") from None
            raise

    def _start(self, settings: LiveSettings) -> None:
        camera = self._camera
        mode = _choose_mode(camera.camera_properties["Model"], settings)
        period_us = round(1e6 / settings.frames_per_s)
        self.readout_s = mode.readout_s
        least_gain = camera.camera_controls["AnalogueGain"][0]  # above 1 on Camera Module 3
        self._locked: dict[str, Any] = {
            "ExposureTime": settings.exposure_us,
            "AnalogueGain": max(settings.gain, least_gain),
        }
        controls: dict[str, Any] = {"FrameDurationLimits": (period_us, period_us)}
        if "ColourGains" in camera.camera_controls:
            self._locked["ColourGains"] = settings.colour_gains
        if "LensPosition" in camera.camera_controls:
            if settings.focus_mm is None:
                raise TeasortError("camera.focus_mm: is missing; give the distance from the lens to the tea")
            self._locked["LensPosition"], controls["AfMode"] = 1000 / settings.focus_mm, 0
        camera.configure(
            camera.create_video_configuration(
                main={"size": settings.size_px, "format": _FORMAT},
                sensor={"output_size": mode.size_px, "bit_depth": 10},
                controls=controls | self._locked,
            )
        )
        # `configure` changes what it cannot do, and says nothing.
        given = camera.camera_configuration()
        got = (tuple(given["main"]["size"]), given["main"]["format"], tuple(given["sensor"]["output_size"]))
        if got != (settings.size_px, _FORMAT, mode.size_px):
            raise TeasortError(
                f"the camera gives {got[0]} in {got[1]} from sensor mode {got[2]}, not {settings.size_px} in "
                f"{_FORMAT} from {mode.size_px}; set camera.width_px, height_px and sensor_mode to what it can do"
            )
        self._locked["FrameDuration"] = period_us
        camera.start()

    def next_frame(self, timeout_s: float) -> Frame | None:
        # A capture that times out stays queued and takes the next frame, so keep waiting on the same one.
        self._job = self._job or self._camera.capture_request(wait=False)
        try:
            request = self._job.get_result(timeout=timeout_s)
        except TimeoutError:
            return None
        self._release()
        self._job, self._request = None, request
        metadata = request.get_metadata()
        # The timestamp marks the end of the first row's exposure.
        exposed_s = metadata["SensorTimestamp"] / 1e9 - metadata["ExposureTime"] / 2e6 + self.readout_s / 2
        self.dropped_frames += self._drops.missed_before(exposed_s)
        return Frame(exposed_s, self._read) if self._is_locked(metadata) else None

    def _read(self) -> Picture:
        return self._request.make_array("main")

    def _is_locked(self, metadata: dict[str, Any]) -> bool:
        astray = [
            name for name, wanted in self._locked.items() if not _is_near(name, metadata.get(name), wanted)
        ]
        self._unsettled_frames = self._unsettled_frames + 1 if astray else 0
        if self._unsettled_frames > _SETTLING_FRAMES:
            name = astray[0]
            raise CameraError(f"the camera holds {name} at {metadata.get(name)}, not {self._locked[name]}")
        return not astray

    def _release(self) -> None:
        if self._request:
            self._request.release()
        self._request = None

    def close(self) -> None:
        self._camera.cancel_all_and_flush()  # or `stop` would queue behind a capture that never ends
        self._release()
        self._camera.stop()
        self._camera.close()


def _choose_mode(model: str, settings: LiveSettings) -> SensorMode:
    known = _MODES.get(model.split("_")[0], ())
    mode = next((mode for mode in known if settings.sensor_mode in (None, mode.size_px)), None)
    if mode:
        return mode if settings.readout_s is None else mode._replace(readout_s=settings.readout_s)
    if settings.sensor_mode is None or settings.readout_s is None:
        raise TeasortError(
            f"give camera.sensor_mode and camera.readout_ms for this {model}; see rpicam-hello --list-cameras"
        )
    return SensorMode((settings.sensor_mode[0], settings.sensor_mode[1]), settings.readout_s)


def _is_near(name: str, got: Any, wanted: Any) -> bool:
    if isinstance(wanted, tuple):
        return got is not None and all(_is_near(name, *pair) for pair in zip(got, wanted, strict=True))
    return got is not None and abs(got - wanted) <= _TOLERANCE * wanted + _EXPOSURE_STEP_US * (
        name == "ExposureTime"
    )
