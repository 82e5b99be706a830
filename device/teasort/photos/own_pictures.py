"""Pictures that teasort writes carry a mark, so that they are neither graded again nor written over by mistake."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from PIL import Image

from teasort.arrays import Picture
from teasort.files import replacing

GRADED_SUFFIX = "-graded.jpg"


def mark_for(photo: Path) -> bytes:
    return b"teasort " + hashlib.sha256(os.fsencode(photo.resolve())).hexdigest()[:16].encode()


def mark_on(path: Path) -> bytes | None:
    if path.name.endswith(GRADED_SUFFIX):
        with suppress(OSError), Image.open(path, formats=["JPEG"]) as image:
            return mark if (mark := image.info.get("comment", b"")).startswith(b"teasort ") else None
    return None


def save_jpeg(path: Path, picture: Picture, mark: bytes = b"") -> None:
    with replacing(path) as scratch:
        Image.fromarray(picture[..., ::-1]).save(scratch, "JPEG", quality=92, comment=mark)
