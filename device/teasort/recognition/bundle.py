"""The model bundle: one zip file of a JSON manifest and plain arrays. docs/bundle.md has the format."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from importlib import resources
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from teasort.arrays import Array
from teasort.errors import TeasortError
from teasort.files import replacing, require_writable
from teasort.limits import MOST_CLASSES, MOST_UNPACKED_MB
from teasort.reasons import Reason
from teasort.recognition.heads import HEADS
from teasort.recognition.model import Model
from teasort.recognition.novelty import Novelty
from teasort.vision.cutout import SIDE_PX, Cutout
from teasort.vision.descriptors import DESCRIPTORS
from teasort.vision.descriptors.embedding import Network

FORMAT_VERSION = 1
TRAINED_ON = "photo_digests"  # the key in `scores` by which training photos are recognised
STARTER = Path(str(resources.files("teasort.models") / "starter.model"))

_MANIFEST = "manifest.json"
_NETWORK = "network.tflite"
_REPLAY_TOLERANCE = 0.1  # builds of OpenCV round differently, which can move a few trees' votes
_SIGNS_OF_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    cv2.error,
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    MemoryError,  # an array that claims a size which the file does not hold
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)


@dataclass(frozen=True)
class Bundle:
    model: Model
    scores: dict[str, Any]  # what the trainer measured
    test_cutouts: list[Cutout]
    content: bytes = field(repr=False)  # the file

    @property
    def fingerprint(self) -> str:
        return self.model.fingerprint


def require_replaceable(path: Path) -> None:
    """A slip after -o must not cost a photo."""
    require_writable(path.parent)
    if path.is_dir() or (path.exists() and path.suffix != ".model" and not _holds_manifest(path)):
        raise TeasortError(
            f"{path}: exists and is no model; give the name of a model file, such as tea.model"
        )


def _holds_manifest(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return _MANIFEST in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return False


def save_bundle(path: Path, model: Model, scores: dict[str, Any], test_cutouts: Sequence[Cutout]) -> None:
    """Write a bundle. A file already at `path` is replaced only by one that has been read back."""
    require_replaceable(path)
    arrays = {
        **_fields_of("head", model.head),
        **_fields_of("novelty", model.novelty),
        "test/pictures": np.array([cutout.picture for cutout in test_cutouts]),
        "test/masks": np.array([cutout.mask for cutout in test_cutouts]),
        "test/expected": model.head.probabilities(model.describe(test_cutouts)),
    }
    members = {f"{name}.npy": _to_bytes(array) for name, array in arrays.items()}
    if network := model.network:
        members[_NETWORK] = network.content
    manifest = {
        "format": FORMAT_VERSION,
        "classes": model.classes,
        "refusals": model.refusals,
        "preprocessing": {"whole_frame": model.whole_frame, "cutout_px": SIDE_PX},
        "descriptors": model.descriptors,
        "network": network and {"name": network.name, "input_range": network.input_range},
        "head": next(name for name, kind in HEADS.items() if type(model.head) is kind),
        "temperature": model.temperature,
        "min_confidence": model.min_confidence,
        "second_look_below": model.second_look_below,
        "scores": scores,
        "sha256": {name: hashlib.sha256(content).hexdigest() for name, content in members.items()},
    }
    with replacing(path) as scratch:
        with zipfile.ZipFile(scratch, "w") as archive:
            for name, content in {_MANIFEST: json.dumps(manifest, indent=1).encode(), **members}.items():
                # A bare ZipInfo has a fixed date, so the same model gives the same bytes.
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
        parse_bundle(scratch.read_bytes(), path)


def load_bundle(path: Path | None) -> Bundle:
    """Read a bundle, or the starter model for None, and replay its test pictures."""
    return parse_bundle(read_bundle_file(path or STARTER), path or STARTER)


def read_bundle_file(path: Path) -> bytes:
    try:
        if (size := path.stat().st_size) > MOST_UNPACKED_MB * 2**20:
            raise TeasortError(f"{path}: larger than {MOST_UNPACKED_MB} MB, the limit for a model")
        with path.open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise TeasortError(f"{path}: cannot open this model: {error.strerror}") from None


def fingerprint_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:8]


def parse_bundle(content: bytes, path: Path) -> Bundle:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_MB * 2**20:
                raise TeasortError(
                    f"{path}: unpacks to more than {MOST_UNPACKED_MB} MB, the limit for a model"
                )
            manifest = json.loads(archive.read(_MANIFEST))
            _require_known_format(manifest, path)
            if len(manifest["classes"]) > MOST_CLASSES:
                raise TeasortError(f"{path}: has more than {MOST_CLASSES} classes, the limit for a model")
            members = {
                name: _read_checked(archive, name, digest) for name, digest in manifest["sha256"].items()
            }
        model = replace(_assemble(manifest, members), fingerprint=fingerprint_of(content))
        pictures, masks, expected = (
            _from_bytes(members[f"test/{name}.npy"]) for name in ("pictures", "masks", "expected")
        )
        cutouts = [Cutout(picture, mask) for picture, mask in zip(pictures, masks, strict=True)]
        _require_sense(model, manifest["scores"])
        _replay(model, cutouts, expected, path)
        return Bundle(model, manifest["scores"], cutouts, content)
    except _SIGNS_OF_DAMAGE as error:
        raise TeasortError(
            f"{path}: damaged, cut short or not a teasort model ({error}); copy it again or fit a new one"
        ) from None


def _require_known_format(manifest: dict[str, Any], path: Path) -> None:
    if manifest["format"] > FORMAT_VERSION:
        needs = f"format {manifest['format']}, and this one reads up to {FORMAT_VERSION}"
    elif unknown := {manifest["head"], *manifest["descriptors"]} - {*HEADS, *DESCRIPTORS}:
        needs = f"uses {', '.join(sorted(unknown))}"
    else:
        return
    raise TeasortError(f"{path}: made by a newer teasort ({needs}); upgrade teasort on this machine")


def _read_checked(archive: zipfile.ZipFile, name: str, digest: str) -> bytes:
    content = archive.read(name)
    if hashlib.sha256(content).hexdigest() != digest:
        raise ValueError(f"wrong checksum for {name}")
    return content


def _assemble(manifest: dict[str, Any], members: dict[str, bytes]) -> Model:
    def rebuild(folder: str, kind: Any) -> Any:
        return kind(*(_from_bytes(members[f"{folder}/{each.name}.npy"]) for each in fields(kind)))

    network = manifest["network"]
    return Model(
        classes=tuple(map(str, manifest["classes"])),
        refusals=tuple(map(Reason, manifest["refusals"])),
        descriptors=tuple(manifest["descriptors"]),
        head=rebuild("head", HEADS[manifest["head"]]),
        novelty=rebuild("novelty", Novelty),
        temperature=float(manifest["temperature"]),
        min_confidence=float(manifest["min_confidence"]),
        network=network and Network(network["name"], members[_NETWORK], tuple(network["input_range"])),
        whole_frame=bool(manifest["preprocessing"]["whole_frame"]),
        second_look_below=float(manifest["second_look_below"]),
    )


def _require_sense(model: Model, scores: object) -> None:
    """The manifest has no checksum, so a hand may have changed it."""
    if not (model.classes and all(model.classes) and len({*model.classes}) == len(model.classes)):
        raise ValueError("its classes need names, each its own")
    if not (1e-3 < model.temperature < 1e3 and 0 <= model.min_confidence <= 1 and isinstance(scores, dict)):
        raise ValueError("its manifest holds an impossible value")


def _replay(model: Model, cutouts: list[Cutout], expected: Array, path: Path) -> None:
    if expected.shape[1] != len(model.classes) + len(model.refusals):
        raise ValueError("the classes do not match the head")
    try:
        features = model.describe(cutouts)
    except TeasortError as fault:
        raise TeasortError(f"{path}: {fault}") from None
    # A part that does not fit must fail here, not on the belt.
    model.judge(features, model.confidences(features))
    error = np.abs(model.head.probabilities(features) - expected).max()
    if not error <= _REPLAY_TOLERANCE:
        raise TeasortError(
            f"{path}: its test pictures score differently here (by {error:.2f}) than where it was fitted; "
            "install the same teasort on both machines and fit it again"
        )


def _fields_of(folder: str, part: Any) -> dict[str, Array]:
    return {f"{folder}/{each.name}": getattr(part, each.name) for each in fields(part)}


def _to_bytes(array: Array) -> bytes:
    np.save(buffer := io.BytesIO(), array, allow_pickle=False)
    return buffer.getvalue()


def _from_bytes(content: bytes) -> Array:
    return np.load(io.BytesIO(content), allow_pickle=False)
