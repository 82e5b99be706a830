"""A camera that is opened again, in the background, whenever it stalls or fails."""

import logging
import queue
import threading
import time
from collections.abc import Callable

from teasort.alarms import Alarm, Alarms
from teasort.hardware.cameras import Camera, CameraError
from teasort.line.lookout import Frame

log = logging.getLogger(__name__)

_STALL_S, _FIRST_FRAME_S = 0.5, 2.0
_RETRY_S = 0.4
_CLOSE_LIMIT_S = 2.0


class RecoveringCamera:
    """No call waits long: closing a camera can hang in the kernel, so that is left to a thread."""

    def __init__(self, open_camera: Callable[[], Camera], frames_per_s: float, alarms: Alarms) -> None:
        self._camera: Camera | None = (first := open_camera())
        self.size_px, self.readout_s = first.size_px, first.readout_s
        self.dropped_frames = 0
        self.has_ended = False
        self._open, self._alarms = open_camera, alarms
        self._patience_s = max(_STALL_S, 5 / frames_per_s)
        self._waited_s = -_FIRST_FRAME_S
        self._dropped_before = 0
        self._reopened: queue.Queue[Camera] = queue.Queue(1)
        self._closing = threading.Event()

    def next_frame(self, timeout_s: float) -> Frame | None:
        if self._camera is None:
            try:
                self._camera, self._waited_s = self._reopened.get(timeout=timeout_s), -_FIRST_FRAME_S
            except queue.Empty:
                return None
        camera, start_s = self._camera, time.monotonic()
        try:
            frame = camera.next_frame(timeout_s)
        except CameraError as error:
            self._lose(camera, str(error))
            return None
        self.dropped_frames, self.has_ended = self._dropped_before + camera.dropped_frames, camera.has_ended
        # Only time spent waiting counts, so that a busy or suspended sorter does not blame the camera.
        self._waited_s = 0 if frame else self._waited_s + min(time.monotonic() - start_s, 2 * timeout_s)
        if frame:
            self._alarms.set(Alarm.CAMERA, False)
        elif self._waited_s > self._patience_s:
            self._lose(camera, "frames have stopped coming")
        return frame

    def close(self) -> None:
        self._closing.set()
        if camera := self._camera or (None if self._reopened.empty() else self._reopened.get()):
            closer = threading.Thread(target=_close, args=(camera,), daemon=True)
            closer.start()
            closer.join(_CLOSE_LIMIT_S)
            if closer.is_alive():
                log.error("the camera will not close; if it does not open again, reboot")

    def _lose(self, camera: Camera, cause: str) -> None:
        self._camera, self._dropped_before = None, self.dropped_frames
        self._alarms.set(Alarm.CAMERA, True, cause)
        threading.Thread(target=self._reopen, args=(camera,), name="camera-recovery", daemon=True).start()

    def _reopen(self, old: Camera) -> None:
        _close(old)
        last_fault = ""
        while not self._closing.wait(_RETRY_S):
            try:
                self._reopened.put(self._open())
                return
            except Exception as error:  # whatever it is, the next try may work
                if str(error) != last_fault:
                    log.warning("%s; trying again", last_fault := str(error))


def _close(camera: Camera) -> None:
    try:
        camera.close()
    except Exception as error:  # a camera that has failed may fail in any way here too
        log.warning("closing the camera: %s", error)
