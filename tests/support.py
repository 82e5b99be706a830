import json
import os
import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np

from teasort.simulation.lighting import Shadow, with_shadow
from teasort.simulation.sheets import photograph, render_item
from teasort.simulation.shoots import CLASSES
from teasort.vision.geometry import Box

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "systemd" / "simulated.toml"
ODD_NAMES = ("<b>", "=1+1", "../x", "一芽一叶", "two\nlines")


def command(name):
    return str(Path(sys.executable).with_name(name))


def run(name, *arguments, cwd=None, typed="", **environment):
    """Run a command as a user would. No mistake of theirs may end in a traceback."""
    result = subprocess.run(
        [command(name), *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        cwd=cwd,
        input=typed,
        env=os.environ | environment,
        timeout=240,
    )
    assert "Traceback" not in result.stderr, result.stderr
    return result


def json_lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def wait_until(condition, seconds=30):
    deadline_s = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline_s, "waited in vain"
        time.sleep(0.002)


def sprites(kinds, seed=0, length_px=150):
    rng = np.random.default_rng(seed)
    return [render_item(kind, rng, length_px, wear=0.1) for kind in kinds]


def lay_out(items, places=None, size_px=(900, 600), paper=(235, 235, 235)):
    """A plain sheet with sprites at the given corners, or in a grid. Returns it and their boxes."""
    picture = np.full((size_px[1], size_px[0], 3), paper, np.uint8)
    places = places or [(60 + 280 * (index % 3), 70 + 270 * (index // 3)) for index in range(len(items))]
    for sprite, place in zip(items, places, strict=True):
        with_shadow(sprite, Shadow(3 + 2j, 2, (0.25,) * 3)).lay(picture, *place)
    return picture, [
        Box(*place, *sprite.opacity.shape[::-1]) for sprite, place in zip(items, places, strict=True)
    ]


def sheet_of_each_class(seed=1):
    return lay_out(sprites(CLASSES, seed))


def write_practice_set(folder, kinds, photos, items, seed):
    for number, kind in enumerate(kinds):
        (folder / kind).mkdir(parents=True)
        for index in range(photos):
            own = (seed, number, index)
            picture, _ = photograph(sprites([kind] * items, own), np.random.default_rng(own))
            cv2.imwrite(str(folder / kind / f"{index}.jpg"), picture)
    return folder
