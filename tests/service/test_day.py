"""Test pulses, dry runs, collecting, recording and replay, beside a daemon and without one."""

import os
import re
import signal
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from daemons import Daemon, line_settings
from support import ODD_NAMES, command, run, sheet_of_each_class, wait_until
from teasort.capture import unsure
from teasort.capture.portraits import Portrait, save_portrait
from teasort.photos.classes import class_name, folder_name, photos_by_class
from teasort.photos.grading import grade_photo, grade_picture
from teasort.reasons import Reason
from teasort.recognition.bundle import load_bundle, save_bundle
from teasort.recognition.model import Verdict

PAUSE = ('driver = "mock"', 'driver = "mock"\npause_pin = 5\ninputs = "inputs.txt"')
STANDING = (
    '[encoder]\nsource = "simulated"\nmm_per_pulse = 2\n[[simulation.event]]\nat_s = 0.1\nspeed_mm_s = 0'
)


def test_a_test_pulse_fires_one_pin_on_a_standing_belt_unless_paused(tmp_path):
    daemon = Daemon(tmp_path, line_settings(extra=STANDING))
    assert "pin 22" in daemon.ask("gate", "bud_1_leaf").stdout
    assert "the gates are: bud, " in daemon.ask("gate", "coarse").stderr
    assert "no channel 2" in daemon.ask("gate", "bud", "--channel", "2").stderr
    with daemon:
        daemon.wait_for_log("sorting")
        assert "pin 23" in daemon.ask("gate", "bud_2_leaves").stdout
        assert "stop it first" in daemon.ask("calibrate").stderr
        daemon.stop()
    daemon.configure(line_settings(PAUSE))
    assert "the pause input is open" in daemon.ask("gate", "bud").stderr
    assert [pin for _, pin, level in daemon.changes if level] == [22, 23]
    assert np.diff(daemon.pulses(23)).item() == pytest.approx(0.1, abs=0.05)


def test_a_dry_run_grades_and_fires_nothing(tmp_path):
    daemon = Daemon(tmp_path, line_settings(('"bud_1_leaf"', '"a grade that the starter lacks"'))).start(
        "--dry-run"
    )
    wait_until(lambda: [words[-1] for words in daemon.items()].count("dry_run") >= 2)
    assert "fires nothing" in daemon.ask("gate", "bud").stderr
    daemon.configure(line_settings(("width_mm", "widht_mm")))
    assert daemon.ask("status").stdout.startswith("Dry run")
    daemon.stop()
    daemon.__exit__()
    assert daemon.changes
    assert not any(level for _, _, level in daemon.changes)


def test_a_daemon_stops_when_its_terminal_is_lost(tmp_path):
    (tmp_path / "line.toml").write_text(line_settings())
    near, far = os.openpty()
    process = subprocess.Popen([command("teasort"), "run", "--config", tmp_path / "line.toml"], stderr=far)
    try:
        wait_until(lambda: b"sorting" in os.read(near, 4096))
        os.close(near)
        process.send_signal(signal.SIGHUP)
        assert process.wait(20) in (0, 120)  # Python's own code for output that it could not flush
    finally:
        process.kill()
        os.close(far)


def test_a_batch_collected_beside_the_daemon_is_not_gated_and_ends_at_ctrl_c(tmp_path):
    with Daemon(tmp_path, line_settings(extra='[simulation]\nbatch = "bud"')) as daemon:
        daemon.wait_for_log("sorting")
        words = [command("teasort"), "collect", "../x", "--config", daemon.config]
        collector = subprocess.Popen(words, cwd=tmp_path, stdout=subprocess.PIPE, text=True)
        wait_until(lambda: len(list(tmp_path.glob("photos/*/2*.png"))) >= 4)
        daemon.process.send_signal(signal.SIGHUP)  # a reload must wait, or the gates would fire on the batch
        wait_until(lambda: len(list(tmp_path.glob("photos/*/2*.png"))) >= 8)
        collector.send_signal(signal.SIGINT)
        saved = int(re.search(r"Saved (\d+)", collector.communicate(timeout=20)[0])[1])
        daemon.wait_for_log("sorting", 2)
        daemon.wait_for_pulse()
        daemon.stop()
        assert {name: len(paths) for name, paths in photos_by_class(tmp_path / "photos").items()} == {
            "../x": saved
        }
        assert [words[-1] for words in daemon.items()].count("dry_run") == pytest.approx(saved, abs=1)
        recorded = int(re.search(r"(\d+) item", daemon.ask("report").stdout)[1])
        assert recorded == pytest.approx(len(daemon.items()) - saved, abs=1)


def test_a_portrait_holds_one_item_which_keeps_its_grade(tmp_path, starter):
    picture = sheet_of_each_class()[0]
    for item, verdict, name in zip(*grade_picture(picture, starter), ODD_NAMES, strict=True):
        path = save_portrait(tmp_path, name, Portrait.take(picture, item).to_png())
        assert [again.verdict.grade for again in grade_photo(path, starter)] == [verdict.grade]
    assert list(photos_by_class(tmp_path)) == sorted(ODD_NAMES)


@given(st.text("a%2F./ \n芽<con", min_size=1, max_size=8).filter(str.strip))
@example("con")
def test_any_grade_is_one_visible_folder_and_comes_back(name):
    folder = folder_name(name)
    assert class_name(folder) == name
    assert not re.search(r"^\.|[/\n<]|[. ]$|^con$", folder)


def test_the_sample_of_unsure_items_is_capped_and_spares_other_files(tmp_path, starter, monkeypatch):
    monkeypatch.setattr(unsure, "_APART_S", 0)
    monkeypatch.setattr(unsure, "_APART_WHEN_FULL_S", 0)
    picture, sample = sheet_of_each_class()[0], unsure.UnsureSample(tmp_path, 3)
    items = grade_picture(picture, starter)[0][:2]
    (tmp_path / "unsure/bud").mkdir(parents=True)
    (tmp_path / "unsure/bud/mine.png").touch()
    for _ in range(6):
        sample.offer(picture, items, [Verdict("coarse", 1), Verdict("bud", 0.4, Reason.UNSURE)])
        sample.save()
    assert [path.parent.name for path in tmp_path.rglob("*.png")] == ["bud"] * 4
    assert (tmp_path / "unsure/bud/mine.png").exists()


@pytest.mark.parametrize(
    "position", ["", '[encoder]\nsource = "simulated"\nmm_per_pulse = 2\n'], ids=["set", "encoder"]
)
def test_a_replay_shows_what_another_model_or_configuration_would_change(tmp_path, position):
    settings = line_settings(extra=f'{position}[simulation]\nseconds = 1.5\nbatch = "bud"')
    daemon, starter = Daemon(tmp_path, settings), load_bundle(None)
    assert "Wrote" in daemon.ask("record", "a.belt").stdout
    assert "new file" in daemon.ask("record", "a.belt").stderr

    def replayed(*options):
        result = run("teasort", "replay", "a.belt", *options, cwd=tmp_path)
        return " ".join((result.stdout + result.stderr).split())

    assert "bud, gated 6 6 0 of 6 items would fare differently" in replayed("--config", daemon.config)
    classes = starter.model.classes[::-1]
    save_bundle(tmp_path / "other.model", replace(starter.model, classes=classes), {}, starter.test_cutouts)
    assert "bud, gated -> loose_leaf, end bin 6 6 of 6" in replayed("--model", "other.model")
    daemon.configure(settings.replace("items_per_s", "shortest_item_mm = 45\nitems_per_s"))
    assert "bud, gated -> not seen 6" in replayed("--config", daemon.config)
    (tmp_path / "a.belt").write_bytes((tmp_path / "a.belt").read_bytes()[:-50])
    assert "damaged" in replayed()


def test_a_recording_from_the_daemon_stays_under_its_cap(tmp_path):
    with Daemon(tmp_path, line_settings()) as daemon:
        daemon.wait_for_log("sorting")
        daemon.ask("record", "a.belt", "--max-mb", "4")
        assert 3.7e6 < (tmp_path / "a.belt").stat().st_size <= 4e6
        assert "gated" in run("teasort", "replay", tmp_path / "a.belt").stdout
