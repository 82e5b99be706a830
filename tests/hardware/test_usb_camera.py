"""There is no video device here, so a stand-in answers for OpenCV's capture object."""

import time

import cv2
import numpy as np
import pytest

from teasort.errors import TeasortError
from teasort.hardware.cameras import CameraError
from teasort.hardware.pi_camera import LiveSettings
from teasort.hardware.usb_camera import UsbCamera

SETTINGS = LiveSettings(0, (640, 480), 30, exposure_us=1000, gain=1, readout_s=0.01)


class Webcam:
    def __init__(self, widest_px=640):
        self.controls, self.is_plugged, self.is_released, self._widest_px = {}, True, False, widest_px

    def isOpened(self):  # noqa: N802
        return True

    def set(self, control, value):
        self.controls[control] = min(value, self._widest_px) if control == cv2.CAP_PROP_FRAME_WIDTH else value

    def get(self, control):
        return self.controls[control]

    def read(self):
        self.controls[cv2.CAP_PROP_POS_MSEC] = 1000 * (stamp_s := time.monotonic())
        time.sleep(1 / 30)
        return self.is_plugged, np.array(stamp_s)

    def release(self):
        self.is_released = True


def test_frames_are_stamped_at_mid_exposure_and_an_unplug_is_a_camera_fault(monkeypatch):
    monkeypatch.setattr(cv2, "VideoCapture", lambda *_: webcam)
    webcam = Webcam()
    camera = UsbCamera(SETTINGS)
    frame = camera.next_frame(5)
    assert frame.exposed_s == pytest.approx(frame.read() - 0.0005 + 0.005, abs=1e-6)
    assert [
        webcam.controls[key]
        for key in (cv2.CAP_PROP_AUTO_EXPOSURE, cv2.CAP_PROP_EXPOSURE, cv2.CAP_PROP_AUTO_WB)
    ] == [1, 10, 0]
    webcam.is_plugged = False
    with pytest.raises(CameraError):
        [camera.next_frame(5) for _ in range(3)]
    camera.close()
    assert webcam.is_released


def test_a_size_that_the_camera_does_not_take_is_refused(monkeypatch):
    monkeypatch.setattr(cv2, "VideoCapture", lambda *_: Webcam(widest_px=320))
    with pytest.raises(TeasortError, match=r"camera\.width_px: the camera takes 320 for 640"):
        UsbCamera(SETTINGS)
