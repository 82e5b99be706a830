"""A folder with one subfolder of photos for each class."""

import re
import statistics
import unicodedata
from pathlib import Path
from urllib.parse import unquote

from teasort.errors import TeasortError
from teasort.limits import MOST_CLASSES
from teasort.photos.reading import is_clutter, require_photos
from teasort.vision.item import Item

FOREIGN = "_foreign"  # this subfolder holds things to refuse, and is no class
TOUCHING = "_touching"  # and this one, items that lie against each other

_DEBRIS_SHARE = 0.12  # of the area of the photo's largest item, or on a sheet of its median one
_SHEET_ITEMS = 6
_LONGEST_FOLDER_BYTES = 240
_UNSAFE = re.compile(
    r"""[\x00-\x1f\x7f-\x9f/\\:*?"<>|\udc80-\udcff]
    | %(?=[0-9a-f]{2})                       # it would pass for our own
    | ^\. | [.\ ]\Z                          # hidden, or dropped by Windows
    | ^(?=(con|prn|aux|nul|com\d|lpt\d)\Z).  # devices on Windows""",
    re.VERBOSE | re.IGNORECASE,
)


def photos_by_class(folder: Path) -> dict[str, list[Path]]:
    """Each subfolder's photos under its name, in name order."""
    if loose := [photo for photo in require_photos(folder) if photo.parent == folder]:
        raise TeasortError(f"{loose[0]}: belongs to no class; move it into the subfolder of its class")
    subfolders = [path for path in folder.iterdir() if path.is_dir() and not is_clutter(path.name)]
    if len(subfolders) > MOST_CLASSES:
        raise TeasortError(f"{folder}: {len(subfolders)} subfolders, and the limit is {MOST_CLASSES} classes")
    names = {class_name(path.name): path for path in subfolders}
    return {name: require_photos(names[name]) for name in sorted(names)}


def folder_name(name: str) -> str:
    """A class as one folder's name on any system. What a path would misread is percent-encoded."""
    folder = _encoded(unicodedata.normalize("NFC", name))
    if not folder.strip() or len(folder.encode()) > _LONGEST_FOLDER_BYTES:
        raise TeasortError(
            f"{name!r:.60}: a grade's name must have 1 to {_LONGEST_FOLDER_BYTES} bytes as a folder"
        )
    return folder


def class_name(folder: str) -> str:
    """Undoes `folder_name`. A percent sign that it would not have written stands for itself."""
    # macOS stores accents apart from their letters; a name typed in a configuration has them joined.
    folder = unicodedata.normalize("NFC", folder)
    return unquote(folder) if _encoded(unquote(folder)) == folder else folder


def _encoded(name: str) -> str:
    return _UNSAFE.sub(lambda mark: "%" + mark[0].encode(errors="surrogateescape").hex("%").upper(), name)


def labelled_items(items: list[Item]) -> list[Item]:
    """The items that a photo's label is about: not crumbs, and not ones cut off while others are whole."""
    areas_px = [item.area_px for item in items]
    typical_px = statistics.median(areas_px) if len(items) >= _SHEET_ITEMS else max(areas_px, default=0)
    sizeable = [item for item in items if item.area_px >= _DEBRIS_SHARE * typical_px]
    return [item for item in sizeable if not item.is_cut_off] or sizeable
