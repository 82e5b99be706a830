import hashlib
import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import run
from teasort.errors import TeasortError
from teasort.recognition.bundle import STARTER, load_bundle, save_bundle

WHOLE = STARTER.read_bytes()
TEST_CUTOUTS = load_bundle(None).test_cutouts


def rewritten(path, manifest_changes=(), **arrays):
    """The starter with some of it changed, and checksums to match."""
    with zipfile.ZipFile(STARTER) as source, zipfile.ZipFile(path, "w") as copy:
        manifest = json.loads(source.read("manifest.json")) | dict(manifest_changes)
        for name in manifest["sha256"]:
            content = source.read(name)
            if (key := name.removesuffix(".npy").replace("/", "_")) in arrays:
                np.save(buffer := io.BytesIO(), arrays[key](np.load(io.BytesIO(content))))
                content = buffer.getvalue()
            manifest["sha256"][name] = hashlib.sha256(content).hexdigest()
            copy.writestr(name, content)
        copy.writestr("manifest.json", json.dumps(manifest))
    return path


def test_the_starter_is_small_and_has_the_five_classes(starter):
    assert len(WHOLE) < 2e6
    assert starter.classes == ("bud", "bud_1_leaf", "bud_2_leaves", "coarse", "loose_leaf")


@settings(max_examples=60)
@given(st.integers(0, 2000) | st.integers(-2000, -1) | st.integers(0, len(WHOLE) - 1), st.integers(1, 255))
def test_a_changed_byte_is_refused_or_changes_nothing(tmp_path_factory, starter, place, flip):
    content = bytearray(WHOLE)
    content[place] ^= flip
    (path := tmp_path_factory.getbasetemp() / "flipped.model").write_bytes(content)
    try:
        model = load_bundle(path).model
    except TeasortError as error:
        assert str(error).startswith(f"{path}: ")
    else:
        assert (model.classes, model.temperature) == (starter.classes, starter.temperature)
        np.testing.assert_array_equal(model.head.first, starter.head.first)


JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-2, 3)
    | st.floats()
    | st.sampled_from(["", "bud", "linear", "shape", "late"]),
    lambda inner: (
        st.lists(inner, max_size=5) | st.dictionaries(st.sampled_from(["name", "whole_frame"]), inner)
    ),
    max_leaves=6,
)
KEYS = (
    "format",
    "classes",
    "refusals",
    "preprocessing",
    "descriptors",
    "network",
    "head",
    "temperature",
    "scores",
)
SPOILERS = (
    np.ravel,
    np.transpose,
    lambda array: array[:1],
    lambda array: array[:0],
    lambda array: array.astype(str),
)


@settings(max_examples=120)
@given(
    st.dictionaries(st.sampled_from([*KEYS, "min_confidence", "second_look_below"]), JSON, max_size=1),
    st.dictionaries(
        st.sampled_from(["head_mean", "novelty_limits", "novelty_basis", "test_masks", "test_pictures"]),
        st.sampled_from(SPOILERS),
        max_size=1,
    ),
)
def test_a_bundle_with_good_checksums_and_bad_contents_is_refused_or_grades(
    tmp_path_factory, changes, arrays
):
    try:
        bundle = load_bundle(rewritten(tmp_path_factory.getbasetemp() / "edited.model", changes, **arrays))
    except TeasortError:
        return
    for verdict in bundle.model.grade(TEST_CUTOUTS):
        assert verdict.best_guess in bundle.model.classes
        assert 0 <= verdict.confidence <= 1


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.write_bytes(WHOLE[:-30]), "cut short"),
        (lambda path: path.write_bytes(b""), "cut short"),
        (lambda path: path.write_bytes(WHOLE[:5000] + b"x" + WHOLE[5001:]), "damaged"),
        (lambda path: rewritten(path, {"format": 2}), "newer teasort"),
        (lambda path: rewritten(path, {"head": "oracle"}), "newer teasort"),
        (lambda path: rewritten(path, {"classes": ["a", "b"]}), "damaged"),
        (
            lambda path: rewritten(path, head_last=lambda layer: layer[:, ::-1]),
            "test pictures score differently",
        ),
        (lambda path: rewritten(path, head_last=lambda layer: layer.astype(object)), "damaged"),
        (lambda path: None, "No such file"),
    ],
)
def test_a_bad_bundle_gets_one_message_with_its_name_and_the_cause(tmp_path, make, cause):
    make(path := tmp_path / "tea.model")
    result = run("teasort", "classify", tmp_path, "--model", path)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert result.stderr.startswith(f"{path}: ")
    assert cause in result.stderr


def test_a_bundle_that_cannot_be_read_back_does_not_replace_the_earlier_one(tmp_path, starter):
    (path := tmp_path / "tea.model").write_bytes(WHOLE)
    with pytest.raises(TeasortError):
        save_bundle(path, replace(starter, classes=("a",)), {}, load_bundle(None).test_cutouts)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [WHOLE]
