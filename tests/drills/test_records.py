import os
import random
import signal
import time
from contextlib import closing

from daemons import Daemon, line_settings
from teasort.records.store import Records

KILLS = int(os.environ.get("TEASORT_KILLS", 2))  # tests/system/run asks for 50


def test_a_killed_daemon_loses_under_two_seconds_and_its_lot_carries_on(tmp_path):
    daemon, rng, saved = (
        Daemon(tmp_path, line_settings(("items_per_s = 4", "items_per_s = 7"))),
        random.Random(0),
        0,
    )
    daemon.ask("lot", "start", "Hill 3")
    for _ in range(KILLS):
        life_s, before = rng.uniform(0.2, 6), len(daemon.items())
        daemon.start()
        time.sleep(max(0, life_s - 2))
        due = len(daemon.items()) - before
        time.sleep(min(life_s, 2))
        os.killpg(daemon.process.pid, signal.SIGKILL)
        daemon.process.wait()
        with closing(Records(tmp_path / "state", 1)) as records:
            lot = records.open_lot()
        assert lot.name == "Hill 3"
        assert due <= lot.sums.tally().items - saved <= len(daemon.items()) - before + 1
        saved = lot.sums.tally().items
    daemon.__exit__()
    assert saved > 0
    assert f"Lot Hill 3: {saved} items" in daemon.ask("lot", "end").stdout
