"""The camera code against the real picamera2 package: its configuration, job queue, requests and arrays.

Only libcamera is missing. In its place a thread completes requests, as the sensor would.
"""

import sys
import threading
import time
from contextlib import nullcontext
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np
import pytest
from scratch import LIBRARIES

from support import wait_until
from teasort.alarms import Alarms
from teasort.errors import TeasortError
from teasort.hardware.cameras import CameraError
from teasort.hardware.pi_camera import LiveSettings, PiCamera
from teasort.hardware.recovery import RecoveringCamera

sys.path.append(str(LIBRARIES))
for name in ("libcamera", "prctl", "piexif", "simplejpeg", "pidng", "pidng.camdefs", "pidng.core", "pykms"):
    sys.modules[name] = MagicMock(__path__=[], __spec__=None)
for name in ("Rectangle", "Size"):
    setattr(sys.modules["libcamera"], name, type(name, (), {}))

import picamera2  # noqa: E402
from picamera2.request import CompletedRequest, Helpers  # noqa: E402

SETTINGS = LiveSettings(0, (1000, 600), 50, exposure_us=400, gain=2, colour_gains=(2.0, 1.5), focus_mm=250)
STRIDE = 1024 * 3  # rows are padded


class Control:
    def __init__(self, name):
        self.name = name


class Sensor(picamera2.Picamera2):
    model, controls_known, widest_px = (
        "imx708_wide",
        ("ExposureTime", "AnalogueGain", "ColourGains", "AfMode", "LensPosition", "FrameDurationLimits"),
        4608,
    )
    is_delivering, is_present, stuck = True, True, ()

    def __init__(self, index):
        if not Sensor.is_present:
            raise RuntimeError("No camera number 0 found")
        self.lock, self.request_lock, self._requestslock = (
            threading.Lock(),
            threading.Lock(),
            threading.Lock(),
        )
        self._job_list, self._requests, self.completed_requests, self._encoders = [], [], [], []
        self.camera, self.camera_properties_, self.sensor_format = object(), {"Model": self.model}, "SRGGB10"
        self.pre_callback = self.post_callback = None
        self.frames = self.stop_count = self.configure_count = self.lent = 0
        self.started, self._max_queue_len, self.stream_map, self.helpers = (
            False,
            1,
            {"main": "main"},
            Helpers(self),
        )
        self.allocator = SimpleNamespace(
            sync=lambda _, buffer, write: nullcontext(buffer.pixels),
            acquire=lambda _: self._lend(1),
            release=lambda _: self._lend(-1),
        )
        Sensor.latest = self

    camera_controls = property(lambda self: dict.fromkeys(self.controls_known, (1.1228, 16, None)))

    def _lend(self, count):
        self.lent += count

    def _is_rpi_camera(self):
        return True

    def _run_process_requests(self):
        pass

    def configure(self, config):
        if unknown := set(config["controls"]) - set(self.controls_known):
            raise RuntimeError(f"Control {unknown} is not advertised by libcamera")
        width_px, height_px = config["main"]["size"]
        self.camera_config = config | {"display": None}
        config["main"].update(size=(min(width_px, self.widest_px), height_px), stride=STRIDE)

    def start(self):
        self._is_running = True
        threading.Thread(target=self._deliver, daemon=True).start()

    def _deliver(self):
        controls, start_ns = self.camera_config["controls"], time.monotonic_ns()
        rows = np.zeros((600, STRIDE), np.uint8)
        rows[:, 2:3000:3] = 200  # red comes last in RGB888
        for number in range(10**9):
            time.sleep(0.02)
            if not self._is_running:
                return
            if Sensor.is_delivering and number % 5 != 3:
                self.stamp_ns = start_ns + number * 20_000_000
                facts = (
                    controls | {"SensorTimestamp": self.stamp_ns, "FrameDuration": 20_000} | dict(self.stuck)
                )
                status = SimpleNamespace(status=sys.modules["libcamera"].FrameMetadata.Status.Success)
                request = SimpleNamespace(
                    buffers={"main": SimpleNamespace(pixels=rows.ravel(), metadata=status)},
                    metadata={Control(k): v for k, v in facts.items()},
                )
                self._requests.append(CompletedRequest(request, self))
            self.process_requests(None)

    def stop_(self, request=None):
        self._is_running = False
        return True, None

    def stop(self):
        self.dispatch_functions([self.stop_], wait=2)  # like the real one, it queues behind other jobs

    def close(self):
        self._is_running = False

    __del__ = close


@pytest.fixture(autouse=True)
def sensor(monkeypatch):
    monkeypatch.setattr(picamera2, "Picamera2", Sensor)
    return lambda **changes: [monkeypatch.setattr(Sensor, key, value) for key, value in changes.items()]


def first_frame(camera):
    for _ in range(200):
        if frame := camera.next_frame(0.005):
            return frame
    raise AssertionError("no frame")


def test_controls_are_locked_and_frames_are_bgr_stamped_at_mid_exposure():
    camera = PiCamera(SETTINGS)
    frame, config = first_frame(camera), Sensor.latest.camera_configuration()
    assert config["controls"] == {
        "FrameDurationLimits": (20_000, 20_000),
        "AfMode": 0,
        "ExposureTime": 400,
        "AnalogueGain": 2,
        "ColourGains": (2.0, 1.5),
        "LensPosition": 4,
    }
    assert config["sensor"] == {"output_size": (2304, 1296), "bit_depth": 10}
    assert frame.exposed_s == pytest.approx(Sensor.latest.stamp_ns / 1e9 - 0.0002 + 0.5 / 56.03, abs=1e-6)
    assert frame.read().shape == (600, 1000, 3)
    assert (frame.read() == (0, 0, 200)).all()
    for _ in range(19):  # most waits time out, and none may leave a job that keeps a buffer
        first_frame(camera)
    assert camera.dropped_frames == 5
    assert Sensor.latest.lent <= 2
    camera.close()


def test_the_default_gain_is_raised_to_the_least_that_the_sensor_has(sensor):
    sensor(stuck={"AnalogueGain": 1.1228})
    camera = PiCamera(SETTINGS._replace(gain=1))
    assert first_frame(camera)
    camera.close()


def test_the_global_shutter_camera_gets_no_focus_control(sensor):
    sensor(
        model="imx296", controls_known=("ExposureTime", "AnalogueGain", "ColourGains", "FrameDurationLimits")
    )
    camera = PiCamera(SETTINGS)
    assert first_frame(camera).exposed_s == pytest.approx(Sensor.latest.stamp_ns / 1e9 - 0.0002, abs=1e-6)
    camera.close()


def test_a_size_or_a_control_that_the_camera_changed_is_noticed(sensor):
    sensor(stuck={"ColourGains": (1.1, 1.5)})
    with pytest.raises(CameraError, match=r"holds ColourGains at \(1\.1, 1\.5\)"):
        first_frame(PiCamera(SETTINGS))
    sensor(widest_px=960)
    with pytest.raises(TeasortError, match=r"gives \(960, 600\)"):
        PiCamera(SETTINGS)


def test_a_camera_that_stalls_and_vanishes_is_closed_and_opened_again(sensor, caplog):
    alarms = Alarms()
    camera = RecoveringCamera(lambda: PiCamera(SETTINGS), 50, alarms)
    first_frame(camera)
    stalled = Sensor.latest
    sensor(is_delivering=False, is_present=False)
    wait_until(lambda: not camera.next_frame(0.02) and "trying again" in caplog.text)
    assert alarms.standing == {"camera"}
    assert "closing the camera" not in caplog.text
    sensor(is_delivering=True, is_present=True)
    first_frame(camera)
    assert Sensor.latest is not stalled
    assert not alarms.standing
    camera.close()
