"""A USB camera through OpenCV and Video4Linux, read by a thread that keeps only the newest frame."""

import threading
import time

import cv2

from teasort.arrays import Picture
from teasort.errors import TeasortError
from teasort.hardware.cameras import CameraError, DropCounter
from teasort.hardware.pi_camera import LiveSettings
from teasort.line.lookout import Frame

_MANUAL_EXPOSURE = 1
_EXPOSURE_UNIT_US = 100


class UsbCamera:
    has_ended = False

    def __init__(self, settings: LiveSettings) -> None:
        self.size_px = settings.size_px
        self.readout_s = 1 / settings.frames_per_s if settings.readout_s is None else settings.readout_s
        self.dropped_frames = 0
        self._settings = settings
        self._video = cv2.VideoCapture(settings.number, cv2.CAP_V4L2)
        try:
            self._lock_controls()
        except TeasortError:
            self._video.release()
            raise
        self._drops = DropCounter(settings.frames_per_s)
        self._newest: tuple[float, Picture] | None = None
        self._is_running = True
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._capture, name="usb-camera", daemon=True)
        self._thread.start()

    def _lock_controls(self) -> None:
        video, settings = self._video, self._settings
        if not video.isOpened():
            raise CameraError(
                f"cannot open /dev/video{settings.number}; check its cable, and the video group"
            )
        video.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))  # USB 2 is too slow for raw frames
        wanted = {
            "width_px": (cv2.CAP_PROP_FRAME_WIDTH, settings.size_px[0], 0),
            "height_px": (cv2.CAP_PROP_FRAME_HEIGHT, settings.size_px[1], 0),
            "frames_per_s": (cv2.CAP_PROP_FPS, settings.frames_per_s, 1),
            "exposure_us": (
                cv2.CAP_PROP_EXPOSURE,
                max(1, round(settings.exposure_us / _EXPOSURE_UNIT_US)),
                1,
            ),
        }
        video.set(cv2.CAP_PROP_AUTO_EXPOSURE, _MANUAL_EXPOSURE)
        video.set(cv2.CAP_PROP_AUTO_WB, 0)
        video.set(cv2.CAP_PROP_AUTOFOCUS, 0)
        for control, value, _ in wanted.values():
            video.set(control, value)
        for key, (control, value, slack) in wanted.items():
            if abs((given := video.get(control)) - value) > slack:
                raise TeasortError(
                    f"camera.{key}: the camera takes {given:g} for {value:g}; see v4l2-ctl --all"
                )

    def _capture(self) -> None:
        while self._is_running:
            is_read, picture = self._video.read()
            now_s, stamp_s = time.monotonic(), self._video.get(cv2.CAP_PROP_POS_MSEC) / 1000
            # The driver stamps the start of the frame's transfer. Without a stamp, assume one frame ago.
            start_s = stamp_s if 0 <= now_s - stamp_s < 1 else now_s - 1 / self._settings.frames_per_s
            with self._changed:
                if is_read:
                    self._newest = (start_s - self._settings.exposure_us / 2e6 + self.readout_s / 2, picture)
                else:
                    self._is_running = False
                self._changed.notify()
        self._video.release()

    def next_frame(self, timeout_s: float) -> Frame | None:
        with self._changed:
            self._changed.wait_for(lambda: self._newest or not self._is_running, timeout_s)
            newest, self._newest = self._newest, None
        if newest is None:
            if not self._is_running:
                raise CameraError(f"/dev/video{self._settings.number} stopped giving frames")
            return None
        self.dropped_frames += self._drops.missed_before(newest[0])
        return Frame(newest[0], lambda: newest[1])

    def close(self) -> None:
        self._is_running = False
        self._thread.join()
