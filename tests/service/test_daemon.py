import cv2
import numpy as np
import pytest

from daemons import GATE_PINS, Daemon, line_settings
from support import lay_out, sprites

KINDS = ["bud", "coarse", "bud_2_leaves", "bud_1_leaf", "bud"]
PITCH_MM, SPEED_MM_S, MM_PER_PX, FRAMES_PER_S = 80, 400, 0.2, 30


def frames():
    """Five items, with their centres 80 mm apart, going down through the example line's view."""
    items = sprites(KINDS, seed=3, length_px=180)
    for index in range(45):
        travelled_px = index * SPEED_MM_S / FRAMES_PER_S / MM_PER_PX
        places = [
            (240, round(travelled_px - 150 - number * PITCH_MM / MM_PER_PX - len(item.opacity) / 2))
            for number, item in enumerate(items)
        ]
        yield lay_out(items, places, (640, 864))[0]


@pytest.mark.parametrize("source", ["video", "folder"])
def test_a_recording_gives_the_expected_pulses_and_serial_lines(tmp_path, source):
    if source == "video":
        film = cv2.VideoWriter(
            str(tmp_path / "belt.avi"), cv2.VideoWriter.fourcc(*"MJPG"), FRAMES_PER_S, (640, 864)
        )
        for frame in frames():
            film.write(frame)
        film.release()
    else:
        (tmp_path / "belt.avi").mkdir()
        for index, frame in enumerate(frames()):
            cv2.imwrite(str(tmp_path / "belt.avi" / f"frame{index}.bmp"), frame)
    camera = ('source = "simulated"', f'source = "{source}"\npath = "belt.avi"')
    with Daemon(tmp_path, line_settings(camera, ("pulse_ms = 25", "pulse_ms = 40"))) as daemon:
        assert daemon.process.wait(60) == 0
        assert sorted((words[0], words[-1]) for words in daemon.items()) == [
            ("bud", "pin17"),
            ("bud", "pin17"),
            ("bud_1_leaf", "pin22"),
            ("bud_2_leaves", "pin23"),
            ("coarse", "end"),
        ]
        lines = daemon.terminal.lines()
        assert [int(line.split()[0]) for line in lines] == list(range(1, len(lines) + 1))
        assert max(map(len, lines)) <= 80
        pulses = np.vstack([daemon.pulses(pin) for pin in GATE_PINS])
        # Each item's place in the row, and its gate's distance.
        expected_mm = np.array([0, 4, 3, 2]) * PITCH_MM + [150, 150, 300, 450]
        np.testing.assert_allclose(
            (pulses.mean(axis=1) - pulses[0].mean()) * SPEED_MM_S, expected_mm - 150, atol=12
        )
        assert not daemon.high_pins()


def test_sigterm_in_the_middle_of_a_pulse_leaves_every_gate_off(tmp_path):
    with Daemon(tmp_path, line_settings(("pulse_ms = 25", "pulse_ms = 200\nreach_mm = 40"))) as daemon:
        daemon.wait_for_pulse()
        daemon.stop()
        assert daemon.terminal.lines()[-1].split()[1] == "stop"
