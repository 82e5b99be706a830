"""Input past a limit, under caps on memory and processor time; and commands that are interrupted."""

import os
import resource
import signal
import struct
import subprocess
import zipfile
import zlib

import cv2
import numpy as np
import pytest

from support import command, run, wait_until

MOST_MEMORY_BYTES, MOST_CPU_S = 1500 * 2**20, 8


def huge_photo(folder):
    def chunk(kind, content):
        return (
            struct.pack("!I", len(content)) + kind + content + struct.pack("!I", zlib.crc32(kind + content))
        )

    header = chunk(b"IHDR", struct.pack("!IIBBBBB", 12_000, 11_000, 8, 2, 0, 0, 0))
    (folder / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes(999))))
    return "teasort classify a.png", "120 megapixels"


def swelling_bundle(folder):
    with zipfile.ZipFile(folder / "a.model", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("manifest.json", bytes(257 * 2**20))
    return "teasort classify . --model a.model", "more than 256 MB"


def huge_file_as_bundle(folder):
    with (folder / "a.model").open("wb") as file:
        file.truncate(8 * 2**30)
    return "teasort classify . --model a.model", "larger than 256 MB"


def huge_file_as_configuration(folder):
    huge_file_as_bundle(folder)
    return "teasort run --config a.model", "larger than 1 MB"


def many_classes(folder):
    for number in range(201):
        (folder / f"photos/{number}").mkdir(parents=True)
        (folder / f"photos/{number}/a.jpg").touch()
    return "teasort-train fit photos -o a.model", "the limit is 200 classes"


def many_items(folder):
    photo = np.full((1440, 1440, 3), 235, np.uint8)
    rows, columns = np.indices(photo.shape[:2])
    photo[(rows % 16 < 4) & (columns % 40 < 26) & (np.minimum(rows, columns) > 400)] = (30, 100, 50)
    photo[(rows % 16 < 4) & (columns % 40 < 26) & (rows <= 400)] = (30, 100, 50)
    cv2.imwrite(str(folder / "a.png"), photo)
    return "teasort classify a.png", "more than 2000 items"


@pytest.mark.parametrize(
    "make",
    [huge_photo, swelling_bundle, huge_file_as_bundle, huge_file_as_configuration, many_classes, many_items],
)
def test_it_is_refused_by_name_within_the_caps(tmp_path, make):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY_BYTES,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (MOST_CPU_S,) * 2)

    line, cause = make(tmp_path)
    name, *words = line.split()
    result = subprocess.run(
        [command(name), *words], cwd=tmp_path, capture_output=True, text=True, preexec_fn=cap
    )
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("line", "sign", "number"),
    [
        ("teasort demo", ".*.mp4", signal.SIGINT),
        ("teasort-train render -o photos --photos 500", ".*/bud/*.jpg", signal.SIGINT),
        ("teasort-train render -o photos --photos 500", ".*/bud/*.jpg", signal.SIGTERM),
    ],
)
def test_an_interrupted_command_leaves_nothing_behind(tmp_path, line, sign, number):
    name, *words = line.split()
    process = subprocess.Popen(
        [command(name), *words], cwd=tmp_path, stderr=subprocess.PIPE, text=True, start_new_session=True
    )
    wait_until(lambda: any(tmp_path.glob(sign)))
    os.killpg(process.pid, number)
    assert "Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode != 0
    assert list(tmp_path.iterdir()) == []


def test_a_path_that_the_system_refuses_gets_a_message(tmp_path):
    result = run("teasort", "classify", "x" * 300)
    assert (result.returncode, "too long" in result.stderr) == (1, True)
