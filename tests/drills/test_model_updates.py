import shutil
import signal
import time
from dataclasses import replace

import pytest

from daemons import Daemon, line_settings
from support import run, wait_until
from teasort.config.reading import load_config
from teasort.errors import TeasortError
from teasort.recognition.bundle import load_bundle, save_bundle
from teasort.service.model_store import ModelStore
from teasort.service.updates import ModelUpdates

SETTINGS = line_settings()
STARTER = load_bundle(None)


def variant(path, **changes):
    """The starter with some change, so that it has another fingerprint."""
    save_bundle(path, replace(STARTER.model, **changes), {}, STARTER.test_cutouts)
    return load_bundle(path).fingerprint


def active(folder, *action):
    result = run("teasort", "model", *action, "--config", folder / "line.toml")
    assert result.returncode == 0, result.stderr
    return result.stdout.split()[1]


def test_bad_bundles_change_nothing_and_a_slow_good_one_is_taken_with_no_item_lost(tmp_path):
    new = variant(tmp_path / "good.model", min_confidence=0.55)
    variant(tmp_path / "other.model", classes=tuple("abcde"))
    good, incoming = (tmp_path / "good.model").read_bytes(), tmp_path / "state" / "incoming"
    with Daemon(tmp_path, f"{SETTINGS}[simulation]\nseconds = 10") as daemon:
        wait_until(incoming.is_dir)
        shutil.copy(tmp_path / "other.model", incoming)
        (incoming / "flipped.model").write_bytes(good[:9000] + bytes([good[9000] ^ 1]) + good[9001:])
        (incoming / "slow.model").write_bytes(good[:500_000])
        for cause in (
            "other.model: does not suit this line: gate[1].grade",
            "flipped.model: damaged",
            "slow.model: damaged",
        ):
            daemon.wait_for_log(cause)
        assert "switched" not in daemon.log
        (incoming / "slow.model").write_bytes(good)
        daemon.wait_for_log(f"switched to model {new}")
        assert active(tmp_path, "rollback") == STARTER.fingerprint
        daemon.wait_for_log(f"switched to model {STARTER.fingerprint}")
        assert daemon.process.wait(30) == 0
        assert len(daemon.items()) == 40
        assert daemon.log.count("model refused") == 3
        assert sorted(path.name for path in incoming.iterdir()) == ["flipped.model", "other.model"]


@pytest.mark.parametrize("fatal_rename", [1, 2, 3])
def test_a_kill_at_each_step_of_a_switch_leaves_a_whole_model(tmp_path, fatal_rename):
    (tmp_path / "state" / "incoming").mkdir(parents=True)
    new = variant(tmp_path / "state" / "incoming" / "new.model", min_confidence=0.55)
    (hook := tmp_path / "sitecustomize.py").write_text(
        "import os, sys\nrenames = []\ndef count(event, arguments):\n"
        "    if event == 'os.rename' and 'state' in str(arguments[1]):\n        renames.append(1)\n"
        f"        if len(renames) == {fatal_rename}: os.kill(os.getpid(), 9)\nsys.addaudithook(count)\n"
    )
    with Daemon(tmp_path, SETTINGS, PYTHONPATH=str(tmp_path), PYTHONDONTWRITEBYTECODE="1") as daemon:
        assert daemon.process.wait(30) == -signal.SIGKILL
        daemon.wait_for_log("all gates have been switched off")
        hook.unlink()
        daemon.start().wait_for_log(f"switched to model {new}")
        assert daemon.log.count(f"sorting with model {STARTER.fingerprint}") == 2
        daemon.stop()
    assert len(list((tmp_path / "state" / "models").iterdir())) == 3


def test_if_the_active_model_will_not_load_the_previous_runs_with_an_alarm(tmp_path):
    first, second = (variant(tmp_path / f"{n}.model", min_confidence=n / 10) for n in (6, 7))
    daemon = Daemon(tmp_path, SETTINGS)
    assert [active(tmp_path, "install", tmp_path / f"{n}.model") for n in (6, 7)] == [first, second]
    (tmp_path / "state" / "models" / f"{second}.model").write_bytes(b"worn card")
    with daemon:
        daemon.wait_for_log(f"sorting with model {first}")
        daemon.wait_for_log("alarm model: running an earlier model")
        wait_until((tmp_path / "state" / "last-fault.txt").exists)
        daemon.stop()


def test_naming_another_model_in_the_configuration_outranks_an_installed_one(tmp_path):
    installed, named = (variant(tmp_path / f"{n}.model", min_confidence=n / 10) for n in (6, 7))
    (tmp_path / "line.toml").write_text(SETTINGS)
    assert active(tmp_path, "install", tmp_path / "6.model") == installed
    (tmp_path / "line.toml").write_text('model = "7.model"\n' + SETTINGS)
    assert active(tmp_path) == named


def test_a_new_starter_in_an_upgrade_does_not_displace_an_installed_model(tmp_path, monkeypatch):
    installed, _ = (variant(tmp_path / f"{n}.model", min_confidence=n / 10) for n in (6, 7))
    (tmp_path / "line.toml").write_text(SETTINGS)
    config = load_config(tmp_path / "line.toml")
    ModelStore(config).install(tmp_path / "6.model")
    monkeypatch.setattr("teasort.service.model_store.STARTER", tmp_path / "7.model")
    assert ModelStore(config).find_model()[0].fingerprint == installed


def test_a_model_too_slow_for_the_line_or_made_for_whole_frames_is_refused(tmp_path, monkeypatch):
    (tmp_path / "line.toml").write_text(SETTINGS)
    store = ModelStore(load_config(tmp_path / "line.toml"))
    variant(tmp_path / "whole.model", whole_frame=True)
    with pytest.raises(TeasortError, match="whole frames"):
        store.install(tmp_path / "whole.model")
    variant(tmp_path / "slow.model")
    monkeypatch.setattr(type(STARTER.model), "grade", lambda *_: time.sleep(0.65))
    with pytest.raises(TeasortError, match="too slow for 4 a second"):
        store.install(tmp_path / "slow.model")
    assert store.choice().active is None


def test_rollback_returns_from_a_configured_model_to_the_one_that_ran_before_it(tmp_path):
    (path := tmp_path / "line.toml").write_text(SETTINGS)
    for name, limit in (("a", 0.51), ("b", 0.52)):
        last = variant(tmp_path / f"{name}.model", min_confidence=limit)
        ModelStore(load_config(path)).install(tmp_path / f"{name}.model")
    configured = variant(tmp_path / "c.model", min_confidence=0.53)
    path.write_text(f'model = "c.model"\n{SETTINGS}')
    store = ModelStore(load_config(path))
    assert [store.roll_back().fingerprint for _ in range(2)] == [last, configured]
    (tmp_path / "state/models/choice.json").write_text("{")
    assert "installed model is unknown" in store.find_model()[1]


def test_installing_the_same_model_again_reaches_the_daemon(tmp_path):
    (tmp_path / "line.toml").write_text(SETTINGS)
    store, fingerprint = (
        ModelStore(load_config(tmp_path / "line.toml")),
        variant(tmp_path / "a.model", min_confidence=0.51),
    )
    store.install(tmp_path / "a.model")
    updates = ModelUpdates(store)
    assert updates.poll() is None
    store.install(tmp_path / "a.model")
    assert updates.poll().fingerprint == fingerprint
