"""A stretch of belt in one zip file, with its times, its settings and its model. docs/records.md has the format."""

import json
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from pydantic import BaseModel, Field

from teasort.arrays import Picture
from teasort.config.settings import Config
from teasort.errors import TeasortError
from teasort.files import replacing
from teasort.limits import MOST_UNPACKED_MB
from teasort.line.odometer import Tick
from teasort.recognition.bundle import Bundle, parse_bundle

FORMAT_VERSION = 1
SUFFIX = ".belt"

_INDEX, _MODEL = "recording.json", "model"
_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 95, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444)
_ZIP_BYTES_PER_FILE = 200


class Moment(BaseModel, allow_inf_nan=False):
    """One frame, and what the inputs had done since the last. Times are on the line's monotonic clock."""

    exposed_s: float
    heard_s: float
    ticks: list[Tick]
    triggers_s: list[float]


class Heading(BaseModel, allow_inf_nan=False):
    format: int = FORMAT_VERSION
    settings: Config
    frame_px: tuple[int, int]
    readout_s: float


class _Index(Heading):
    moments: list[Moment] = Field(min_length=1)


def encode_frame(picture: Picture) -> bytes:
    return cv2.imencode(".jpg", picture, _JPEG)[1].tobytes()


def write_recording(
    path: Path,
    heading: dict[str, Any],
    model: bytes,
    frames: Iterable[tuple[dict[str, Any], bytes]],
    max_mb: float,
) -> float:
    """Take frames until they end or the file is full. Returns the seconds that it holds."""
    moments: list[dict[str, Any]] = []
    room_bytes = 1e6 * max_mb - len(model) - len(json.dumps(heading)) - 3 * _ZIP_BYTES_PER_FILE
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        archive.writestr(_MODEL, model)
        for moment, jpeg in frames:
            room_bytes -= len(jpeg) + len(json.dumps(moment)) + _ZIP_BYTES_PER_FILE
            if room_bytes < 0:
                break
            archive.writestr(_frame_name(len(moments)), jpeg)
            moments.append(moment)
        if not moments:
            cause = (
                f"{max_mb:g} MB has no room for the model and a frame" if room_bytes < 0 else "no frame came"
            )
            raise TeasortError(f"{path}: nothing recorded: {cause}")
        archive.writestr(_INDEX, json.dumps(heading | {"moments": moments}))
    return moments[-1]["exposed_s"] - moments[0]["exposed_s"]


@dataclass(frozen=True)
class Recording:
    path: Path
    heading: Heading
    moments: list[Moment]
    bundle: Bundle
    archive: zipfile.ZipFile

    def frame(self, index: int) -> Picture:
        with _explained(self.path):
            jpeg = np.frombuffer(self.archive.read(_frame_name(index)), np.uint8)
            picture = cv2.imdecode(jpeg, cv2.IMREAD_COLOR)
            if picture is None or picture.shape[1::-1] != self.heading.frame_px:
                raise ValueError(f"frame {index}")
            return picture


@contextmanager
def open_recording(path: Path) -> Iterator[Recording]:
    with _explained(path):
        archive = zipfile.ZipFile(path)
    with archive:
        with _explained(path):
            if any(member.file_size > MOST_UNPACKED_MB * 2**20 for member in archive.infolist()):
                raise ValueError(f"a part of it is over {MOST_UNPACKED_MB} MB")
            if (version := json.loads(text := archive.read(_INDEX))["format"]) > FORMAT_VERSION:
                raise TeasortError(f"{path}: made by a newer teasort (format {version}); upgrade teasort")
            index, model = _Index.model_validate_json(text), archive.read(_MODEL)
        yield Recording(path, index, index.moments, parse_bundle(model, path), archive)


def _frame_name(index: int) -> str:
    return f"frames/{index:06d}.jpg"


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TeasortError(f"{path}: cannot open this recording: {error.strerror}") from None
    except (
        zipfile.BadZipFile,
        zlib.error,
        cv2.error,
        EOFError,
        LookupError,
        RuntimeError,
        TypeError,
        ValueError,
    ):
        raise TeasortError(f"{path}: damaged, cut short or not a teasort recording") from None
