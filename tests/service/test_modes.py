"""The still mode and the photo-eye, in a real daemon."""

import shutil
import time

import cv2
import pytest

from benchmarks.common import split
from daemons import Daemon, line_settings
from support import ROOT, lay_out, sheet_of_each_class, sprites, wait_until
from teasort.config.reading import load_config
from teasort_trainer.training import FitOptions, train

STILL = """
[camera]
source = "folder"
path = "frames"
frames_per_s = 10
[gpio]
driver = "mock"
trace = "pins.txt"
inputs = "inputs.txt"
[serial]
port = "TTY"
"""


def hold_in_view(folder, photo, frames=200):
    (folder / "frames").mkdir()
    for index in range(frames):
        (folder / "frames" / f"{index}{photo.suffix}").symlink_to(photo)


def drive(folder, lines):
    with (folder / "inputs.txt").open("a") as inputs:
        inputs.write(lines)


@pytest.mark.parametrize("name", ["teasort.toml", "still.toml", "simulated.toml"])
def test_the_example_configurations_are_valid(name):
    assert load_config(ROOT / "systemd" / name).layout().valves


def test_a_bouncing_button_grades_one_frame_and_pulses_an_output_for_a_grade_in_it(tmp_path):
    cv2.imwrite(str(tmp_path / "sheet.png"), sheet_of_each_class()[0])
    hold_in_view(tmp_path, tmp_path / "sheet.png")
    with Daemon(
        tmp_path, STILL + '[still]\nbutton_pin = 4\n[[output]]\ngrade = "coarse"\npin = 17'
    ) as daemon:
        daemon.wait_for_log("sorting")
        drive(tmp_path, "4 0\n4 1\n4 0\n")
        wait_until(lambda: len(daemon.items()) == 5)
        drive(tmp_path, "4 1\n4 0\n4 1\n")  # it bounces when it is let go, too
        time.sleep(0.5)
        daemon.stop()
        assert {words[0]: words[-1] for words in daemon.items()} == dict.fromkeys(
            ("bud", "bud_1_leaf", "bud_2_leaves", "loose_leaf"), "end"
        ) | {"coarse": "pin17"}
        assert (len(daemon.pulses(17)), daemon.log.count("graded")) == (1, 1)


def test_a_timer_grades_whole_frames_of_maize(tmp_path, real_photos):
    training, test = split("maize-patches", 30, 0, tmp_path)
    train(training, tmp_path / "maize.model", FitOptions("linear", "colour-edge,texture", whole_frame=True))
    hold_in_view(tmp_path, min((test / "northern_leaf_blight").iterdir()))
    shutil.rmtree(training)
    outputs = '[[output]]\ngrade = "healthy"\npin = 17\n[[output]]\ngrade = "northern_leaf_blight"\npin = 22'
    with Daemon(tmp_path, f'model = "maize.model"\n{STILL}[still]\nevery_s = 0.3\n{outputs}') as daemon:
        wait_until(lambda: len(daemon.items()) >= 3)
        daemon.stop()
        assert daemon.items()[0][::4] == ["northern_leaf_blight", "pin22"]
        assert len(daemon.pulses(17)) == 0


def test_a_photo_eye_on_a_pin_gates_the_item_that_broke_its_beam_and_no_other(tmp_path):
    items = sprites(["bud_2_leaves", "bud"], seed=1, length_px=180)
    (tmp_path / "frames").mkdir()
    for index in range(40):  # 10 mm a frame; the first item's leading edge is at the eye in the first
        places = [(240, 50 * index + 64 - 500 * n - len(item.opacity)) for n, item in enumerate(items)]
        cv2.imwrite(str(tmp_path / "frames" / f"{index}.bmp"), lay_out(items, places, (640, 864))[0])
    changes = (
        ('source = "simulated"', 'source = "folder"\npath = "frames"'),
        ("frames_per_s = 30", "frames_per_s = 10"),
        ("speed_mm_s = 400", "speed_mm_s = 100"),
        ("distance_mm = 450", "distance_mm = 60"),
        ('driver = "mock"', 'driver = "mock"\ninputs = "inputs.txt"'),
    )
    with Daemon(tmp_path, line_settings(*changes, extra="[trigger]\npin = 4\neye_mm = 160")) as daemon:
        daemon.wait_for_log("sorting")
        drive(tmp_path, "4 0\n4 1\n4 0\n")
        assert daemon.process.wait(30) == 0
        assert [words[::4] for words in daemon.items()] == [["bud_2_leaves", "pin23"]]
