"""What the daemon asks of a camera, and recordings that play in place of one."""

import re
import time
from pathlib import Path
from typing import Protocol

import cv2

from teasort.arrays import Picture
from teasort.errors import TeasortError
from teasort.line.lookout import Frame
from teasort.photos.reading import read_photo, require_photos


class CameraError(TeasortError):
    """A fault that opening the camera again may mend."""


class Camera(Protocol):
    size_px: tuple[int, int]
    readout_s: float  # from the top row to the bottom one; 0 for a global shutter
    dropped_frames: int
    has_ended: bool  # a recording has given its last frame

    def next_frame(self, timeout_s: float) -> Frame | None:
        """The newest frame, or None if none comes in time. It can be read until the next call."""

    def close(self) -> None: ...


class DropCounter:
    """Frames that a live camera has lost show only as gaps between timestamps."""

    def __init__(self, frames_per_s: float) -> None:
        self._frames_per_s = frames_per_s
        self._last_s: float | None = None

    def missed_before(self, exposed_s: float) -> int:
        last_s, self._last_s = self._last_s, exposed_s
        return 0 if last_s is None else max(0, round((exposed_s - last_s) * self._frames_per_s) - 1)


class Pace:
    """Frame numbers in real time, from the first request on. As with a camera, a slow reader misses some."""

    def __init__(self, frames_per_s: float) -> None:
        self.index = -1
        self.dropped = 0
        self._period_s = 1 / frames_per_s
        self._start_s: float | None = None

    def wait(self, timeout_s: float, last_index: float = float("inf")) -> float | None:
        """Move `index` on to the newest frame and return its time, unless that is too far off."""
        now_s = time.monotonic()
        if self._start_s is None:
            self._start_s = now_s
        index = int(min(max(self.index + 1, (now_s - self._start_s) // self._period_s), last_index))
        due_s = self._start_s + index * self._period_s
        time.sleep(max(0, min(due_s - now_s, timeout_s)))
        if due_s - now_s > timeout_s:
            return None
        self.dropped += index - self.index - 1
        self.index = index
        return due_s


class FolderCamera:
    """Pictures in the order of the numbers in their names."""

    readout_s = 0.0

    def __init__(self, folder: Path, frames_per_s: float) -> None:
        self._paths = sorted(require_photos(folder), key=_natural_order)
        self._pace = Pace(frames_per_s)
        rows, columns = read_photo(self._paths[0], None).picture.shape[:2]
        self.size_px = (columns, rows)
        self.dropped_frames = 0
        self.has_ended = False

    def next_frame(self, timeout_s: float) -> Frame | None:
        if (exposed_s := self._pace.wait(timeout_s, len(self._paths) - 1)) is None:
            return None
        self.dropped_frames, self.has_ended = self._pace.dropped, self._pace.index == len(self._paths) - 1
        return Frame(exposed_s, self._read)

    def _read(self) -> Picture:
        path = self._paths[self._pace.index]
        picture = read_photo(path, None).picture
        if picture.shape[1::-1] != self.size_px:
            raise TeasortError(f"{path}: not the same size as the first frame, {self._paths[0].name}")
        return picture

    def close(self) -> None:
        """No file is kept open."""


class VideoCamera:
    readout_s = 0.0

    def __init__(self, path: Path, frames_per_s: float | None) -> None:
        if not path.is_file():
            raise TeasortError(f"{path}: no such video file")
        self._video = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG)
        is_read, self._upcoming = self._video.read()
        if not is_read:
            raise TeasortError(f"{path}: not a video, or a damaged one")
        self._pace = Pace(frames_per_s or self._video.get(cv2.CAP_PROP_FPS))
        self.size_px = (self._upcoming.shape[1], self._upcoming.shape[0])
        self.dropped_frames = 0
        self.has_ended = False

    def next_frame(self, timeout_s: float) -> Frame | None:
        # A video must be decoded in order, so skipping frames would not help a slow reader.
        if (exposed_s := self._pace.wait(timeout_s, self._pace.index + 1)) is None:
            return None
        picture = self._upcoming
        is_read, self._upcoming = self._video.read()  # only reading on tells that a frame is the last
        self.has_ended = not is_read
        return Frame(exposed_s, lambda: picture)

    def close(self) -> None:
        self._video.release()


def _natural_order(path: Path) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path))
