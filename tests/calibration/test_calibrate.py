import re

import cv2
import numpy as np
import pytest

from daemons import line_settings
from support import run, sprites
from teasort.calibration.bench import LiveBench
from teasort.calibration.guide import Guide, open_draft
from teasort.calibration.operator import Question, RefusedError, Task
from teasort.calibration.probe import Probe
from teasort.calibration.rehearsal import RIGHT_EXPOSURE_US, RIGHT_FOCUS_MM, RIGHT_RED_BLUE, Rehearsal
from teasort.calibration.target import SQUARE_MM, draw_target, measure_scale
from teasort.config.reading import load_config
from teasort.config.settings import EventSettings
from teasort.hardware.mock_pins import read_trace
from teasort.simulation.lighting import Shadow, with_shadow
from teasort.simulation.virtual import VirtualWorld, run_virtual

GATES = (("bud", [9, 10]), ("bud_1_leaf", [16, 17]), ("bud_2_leaves", [21, 22]))
BLANK = '[camera]\nsource = "simulated"\nwidth_px = 704\nheight_px = 704\nfocus_mm = 150\n[gpio]\ndriver = "mock"\n'


def lines(folder, encoder=True, direction="left", gates=GATES):
    """A file with nothing measured in it, and the line as it really is."""
    rows = [f'[[gate]]\ngrade = "{grade}"\npins = {pins}\n' for grade, pins in gates]
    wheel = '[encoder]\nsource = "simulated"\n' * encoder
    (folder / "line.toml").write_text(
        f"{BLANK}[belt]\nchannels = 2\nitems_per_s = 26\n{wheel}{''.join(rows)}"
    )
    (folder / "true.toml").write_text(
        BLANK.replace("focus_mm = 150", f'mm_per_px = 0.27\ndirection = "{direction}"')
        + "[belt]\nchannels = 2\nitems_per_s = 26\nwidth_mm = 150\noffset_mm = 11\nspeed_mm_s = 950\n"
        + (wheel and f"{wheel}mm_per_pulse = 4.3\n")
        + "".join(
            f"{row}distance_mm = {287 + 160 * n}\nlag_ms = {14 + 9 * n}\n" for n, row in enumerate(rows)
        )
    )
    return folder / "line.toml", load_config(folder / "true.toml")


def calibrate(path, rehearsal, only=None):
    Guide(open_draft(path), rehearsal, rehearsal).run(only)
    return load_config(path)


@pytest.mark.parametrize(("encoder", "direction", "other_speed"), [(True, "left", 1.3), (False, "up", 0.7)])
def test_a_hidden_line_sorts_as_well_as_with_its_true_settings(
    tmp_path, starter, encoder, direction, other_speed
):
    path, truth = lines(tmp_path, encoder, direction)
    found = calibrate(path, Rehearsal(truth))
    assert found.camera.exposure_us * found.camera.gain == pytest.approx(RIGHT_EXPOSURE_US, rel=0.1)
    assert found.camera.colour_gains == pytest.approx(RIGHT_RED_BLUE, rel=0.1)
    assert found.camera.focus_mm == pytest.approx(RIGHT_FOCUS_MM, rel=0.05)
    assert [gate.lag_ms for gate in found.gates()] == pytest.approx([14, 23, 32], abs=3)
    for speed_mm_s in (950, 950 * other_speed):
        world = truth.but(simulation={"seconds": 8, "event": [EventSettings(at_s=0, speed_mm_s=speed_mm_s)]})
        best = truth if encoder else truth.but(belt={"speed_mm_s": speed_mm_s})
        ideal, ours = (
            run_virtual(config, starter, world=VirtualWorld(world)).score() for config in (best, found)
        )
        assert ours["purity"] > ideal["purity"] - 0.01
        assert ours["recovery"] > ideal["recovery"] - 0.02 > 0.9


class Careless(Rehearsal):
    """It leaves a leaf in the middle of the view, the first few times that it does one task."""

    def __init__(self, truth, task, times):
        super().__init__(truth)
        self.task, self.times = task, times

    def do(self, task, **details):
        super().do(task, **details)
        if task is self.task and self.times:
            self.times -= 1
            self.place(sprites(["loose_leaf"], length_px=110)[0], 95, 75)


@pytest.mark.parametrize(("task", "cause"), [(Task.CLEAR_BELT, "not empty"), (Task.LAY_TARGET, "cover")])
def test_a_leaf_in_the_way_is_refused_and_gives_no_scale(tmp_path, task, cause):
    path, truth = lines(tmp_path, gates=())
    path.write_text(path.read_text().replace("focus_mm = 150", "exposure_us = 400"))
    with pytest.raises(RefusedError, match=cause):
        calibrate(path, Careless(truth, task, times=9))
    assert "mm_per_px" not in path.read_text()
    assert calibrate(path, Careless(truth, task, times=1)).camera.mm_per_px == pytest.approx(0.27, rel=0.005)


def test_with_one_speed_the_rated_lag_stands_and_a_dead_gate_is_refused(tmp_path):
    class OneSpeed(Rehearsal):
        def answer(self, question, default=None, **details):
            if question is Question.IN_BIN and details["grade"] == "bud_1_leaf":
                return 0
            return {Question.CAN_SLOW: 0, Question.RATED_LAG_MS: 30}.get(
                question, super().answer(question, **details)
            )

    _, truth = lines(tmp_path, gates=GATES[:1])
    (gate,) = calibrate(tmp_path / "true.toml", OneSpeed(truth), "gates").gates()
    assert gate.lag_ms == 30
    assert gate.distance_mm - 0.95 * 30 == pytest.approx(287 - 0.95 * 14, abs=2)
    _, truth = lines(tmp_path, gates=GATES[1:2])
    with pytest.raises(RefusedError, match="all pieces or none"):
        calibrate(tmp_path / "true.toml", OneSpeed(truth), "gates")


def test_slow_wide_flaps_are_timed_and_a_raised_camera_keeps_them_in_place(tmp_path):
    flaps = (
        "lag_ms = 10\npulse_ms = 25",
        'kind = "flap"\nlag_ms = 60\npulse_ms = 150\nreach_mm = 60\nmax_on_ms = 900',
    )
    (path := tmp_path / "line.toml").write_text(line_settings(flaps).split('[[gate]]\ngrade = "bud_1')[0])
    truth = load_config(path)
    (gate,) = calibrate(path, Rehearsal(truth), "gates").gates()
    assert (gate.distance_mm, gate.lag_ms) == pytest.approx((150, 60), abs=5)
    (moved,) = calibrate(path, Rehearsal(truth.but(camera={"mm_per_px": 0.25})), "belt").gates()
    assert moved.distance_mm == pytest.approx(gate.distance_mm - 864 * 0.05 / 2, abs=1)


def photographed(spoil=lambda picture: picture):
    picture = cv2.cvtColor(
        np.pad(draw_target(40) // 3 * 2 + 30, 120, constant_values=200), cv2.COLOR_GRAY2BGR
    )
    return spoil(cv2.GaussianBlur(picture, (0, 0), 0.8))


def with_bud(picture):
    with_shadow(sprites(["bud"], length_px=34)[0], Shadow(1, 1, (0.2,) * 3)).lay(picture, 290, 245)
    return cv2.circle(picture, (300, 260), 11, (40, 110, 60), cv2.FILLED)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda picture: cv2.GaussianBlur(picture, (0, 0), 3.5), "out of focus"),
        (
            lambda picture: cv2.warpPerspective(
                picture, np.array([[1, 0, 0], [0, 1, 0], [2e-4, 0, 1]]), (680, 560)
            ),
            "tilted",
        ),
        (lambda picture: picture[:, 300:], "no whole target"),
        (with_bud, "covered"),
    ],
)
def test_a_spoiled_target_gives_no_scale(spoil, cause):
    assert measure_scale(photographed(), 72) == pytest.approx(SQUARE_MM / 40, rel=0.001)
    with pytest.raises(RefusedError, match=cause):
        measure_scale(photographed(spoil), 72)


def test_saving_keeps_comments_line_ends_rights_and_links(tmp_path):
    text = "\ufeff" + line_settings(("speed_mm_s = 400", "speed_mm_s = 400  # 一芽 by hand")).replace(
        "\n", "\r\n"
    )
    (real := tmp_path / "real.toml").write_bytes(text.encode())
    real.chmod(0o640)
    (tmp_path / "line.toml").symlink_to(real)
    draft = open_draft(tmp_path / "line.toml")
    draft.set(belt={"speed_mm_s": 412.5}, gate={1: {"distance_mm": 310.0}})
    assert draft.save() == ["belt.speed_mm_s = 412.5", "gate[2].distance_mm = 310.0"]
    assert real.read_bytes() == text.replace("= 400 ", "= 412.5 ").replace("= 300", "= 310.0").encode()
    assert real.stat().st_mode & 0o777 == 0o640


def test_the_live_bench_fires_real_pins_at_the_pieces_that_it_sees(tmp_path):
    (tmp_path / "line.toml").write_text(line_settings(('"simulated"', '"folder"\npath = "frames"')))
    config = load_config(tmp_path / "line.toml")
    rehearsal = Rehearsal(config)
    rehearsal.do(Task.FEED_PIECES, grade="bud", pieces=3, gap_mm=85)
    (tmp_path / "frames").mkdir()
    with rehearsal.film(config) as film:
        for index, shot in zip(range(50), film.shots, strict=False):
            cv2.imwrite(str(tmp_path / "frames" / f"{index}.bmp"), shot.picture)
    probe = Probe(config.layout(), "bud_1_leaf", [0, 5], True, 400)
    assert [record.pin for record in LiveBench().sort(config, probe) if record.number < 3] == [22, 22]
    assert [pin for _, pin, level in read_trace(tmp_path / "pins.txt") if level] == [22, 22]


def test_a_real_black_belt_counts_each_object_once_after_calibration(tmp_path, real_photos):
    (video,) = (real_photos / "belt-video").iterdir()
    (path := tmp_path / "line.toml").write_text(
        f'[camera]\nsource = "video"\npath = "{video}"\n[gpio]\ndriver = "mock"\n'
    )
    result = run("teasort", "calibrate", "--config", path, typed="15 cm\n150\n")
    assert "no unit" in result.stdout + result.stderr
    config = load_config(path)
    assert (config.camera.direction, config.belt.colour) == ("left", "dark")
    assert re.search(r"stopped after 5 items: 5 unknown", run("teasort", "run", "--config", path).stderr)
