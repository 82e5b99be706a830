"""Photo files as phones, scanners and editors leave them."""

import os
import struct
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError
from pillow_heif import register_heif_opener

from teasort.arrays import Picture
from teasort.errors import TeasortError
from teasort.limits import MOST_MEGAPIXELS
from teasort.photos.own_pictures import mark_on
from teasort.vision.geometry import Box, rescale

register_heif_opener()

# The last few cannot be read. They are listed so that they are named, and not passed over in silence.
PHOTO_SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in "jpg jpeg jpe jfif png heic heif hif webp tif tiff bmp avif jxl gif dng".split()  # noqa: SIM905
)
CONTACT_SHEET = "_contact-sheet.jpg"  # written by `teasort-train cluster`, and no photo to learn from
WORKING_SIDE_PX = 2000  # enough for a bud on an A3 sheet; a larger photo is reduced towards it

_FORMATS = ("JPEG", "PNG", "HEIF", "WEBP", "TIFF", "BMP")
_CLUTTER = frozenset({CONTACT_SHEET, "__MACOSX", "@eaDir", "$RECYCLE.BIN"})
_TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True)
class Photo:
    """An upright photo, perhaps reduced. `reduction` is the file's pixels for each of ours."""

    picture: Picture
    reduction: float

    def in_file_pixels(self, box: Box) -> Box:
        return box.scaled(self.reduction)


def is_clutter(name: str) -> bool:
    """Whether a file or folder was left by a program, not by the user."""
    return name.startswith(".") or name in _CLUTTER


def list_photos(folder: Path) -> list[Path]:
    """The photos in a folder and below it, in name order."""
    photos, visited = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        is_new = os.path.realpath(parent) not in visited  # a link may lead back up
        visited.add(os.path.realpath(parent))
        folders[:] = sorted(name for name in folders if is_new and not is_clutter(name))
        photos += [Path(parent, name) for name in names if is_new and not is_clutter(name)]
    return sorted(path for path in photos if path.suffix.lower() in PHOTO_SUFFIXES and not mark_on(path))


def require_photos(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise TeasortError(f"{folder}: no such folder")
    if photos := list_photos(folder):
        return photos
    raise TeasortError(f"{folder}: no photos in this folder (JPEG, PNG, HEIC, WebP, TIFF or BMP)")


def read_photo(path: Path, working_side_px: int | None = WORKING_SIDE_PX) -> Photo:
    """Decode a photo, reduced by a whole factor that leaves it at least `working_side_px` long."""
    too_large = f"{path}: larger than {MOST_MEGAPIXELS} megapixels; save it at a smaller size"
    try:
        # Pillow warns of odd metadata and of large photos; neither affects the pixels.
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as image:
            if image.width * image.height > MOST_MEGAPIXELS * 1e6:
                raise TeasortError(too_large)
            if image.format == "TIFF" and (image.mode == "F" or getattr(image, "n_frames", 1) > 1):
                raise TeasortError(
                    f"{path}: has several pages or floating-point pixels; save each page as a plain photo"
                )
            return _decode(image, working_side_px or max(image.size))
    except Image.DecompressionBombError:
        raise TeasortError(too_large) from None
    except UnidentifiedImageError:
        raise TeasortError(f"{path}: damaged, or not a JPEG, PNG, HEIC, WebP, TIFF or BMP photo") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or str(error).strip()
        raise TeasortError(f"{path}: cannot read this photo: {cause}") from None


def _decode(image: Image.Image, working_side_px: int) -> Photo:
    full_side_px = max(image.size)
    factor = max(1, full_side_px // working_side_px)
    image.draft(None, (max(1, image.width // factor), max(1, image.height // factor)))
    image.load()
    if (turn := _TO_UPRIGHT.get(_orientation(image))) is not None:
        image = image.transpose(turn)
    picture = np.frombuffer(_as_rgb(image).tobytes("raw", "BGR"), np.uint8).reshape(
        image.height, image.width, 3
    )
    picture = rescale(picture, 1 / max(1, max(image.size) // working_side_px))
    return Photo(picture, full_side_px / max(picture.shape[:2]))


def _orientation(image: Image.Image) -> int:
    """The EXIF orientation. Viewers show a photo as stored when the tag is broken, and so do we."""
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except (ValueError, TypeError, SyntaxError, struct.error):
        return 1


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # 16-bit grey, which Pillow would clip, not scale
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")
