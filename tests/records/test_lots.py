import csv
import multiprocessing
import random
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from daemons import line_settings
from support import ODD_NAMES, run
from teasort.alarms import Alarm, Alarms
from teasort.errors import TeasortError
from teasort.line.layout import Footprint
from teasort.line.ledger import ItemRecord
from teasort.reasons import Reason
from teasort.recognition.model import Verdict
from teasort.records.bookkeeper import Bookkeeper
from teasort.records.lots import Sums
from teasort.records.store import FILE_NAME, Records


def item(guess="bud", area_mm2=100, refusal=None, withheld=None, model="1234e567"):
    return ItemRecord(
        1, 0, Footprint(0, 0, 0, 0), 0, area_mm2, model, Verdict(guess, 1, refusal), None, refusal or withheld
    )


def sums(*items):
    result = Sums()
    for each in items:
        result.count(each)
    return result


@pytest.fixture
def teasort(tmp_path):
    (tmp_path / "line.toml").write_text(line_settings())
    return lambda *words: run("teasort", *words, "--config", "line.toml", cwd=tmp_path)


def read_csv(path):
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))[1:]


def test_a_report_gives_shares_refusals_late_pulses_and_models(tmp_path, teasort):
    with closing(Records(tmp_path / "state", 1)) as records:
        records.add(sums(item("before")))
        teasort("lot", "start", "Hill 3")
        records.add(sums(item(), item(withheld=Reason.LATE), item("coarse", 500)))
        records.add(sums(item("coarse", 300, Reason.UNSURE, model="abcdef01")))
        assert "still open" in teasort("lot", "start", "Other").stderr
        teasort("lot", "end")
        records.add(sums(item("after")))
    table = " ".join(teasort("report", "--csv", "lot.csv").stdout.split())
    assert "bud 2 50.0% 20.0% coarse 1 25.0% 50.0% refused: unsure 1 25.0% 30.0% Late pulses: 1" in table
    assert [",".join(row[3:]) for row in read_csv(tmp_path / "lot.csv")] == [
        "total,,4,,,",
        "grade,bud,2,0.5,200,0.2",
        "grade,coarse,1,0.25,500,0.5",
        "refused,unsure,1,0.25,300,0.3",
        "withheld,late,1,,,",
        "model,1234e567.model,3,,,",
        "model,abcdef01.model,1,,,",
    ]
    assert teasort("report", "--all").stdout.count("Outside any lot: 1 item") == 2
    assert "no lot is named 'Hill 4'" in teasort("report", "Hill 4").stderr


def test_odd_names_stay_text_in_the_table_and_the_csv(tmp_path, teasort):
    with closing(Records(tmp_path / "state", 1)) as records:
        for name in (*ODD_NAMES, "007", "[red]\x1b[2J"):
            records.start_lot(name)
            records.add(sums(item(name)))
            records.end_lot()
    table = teasort("report", "--all", "--csv", "all.csv").stdout
    for shown in ("<b>", "=1+1", "../x", "一芽一叶", r"two\nlines", r"[red]\x1b[2J"):
        assert table.count(shown) == 2
    names = [(row[0], row[4]) for row in read_csv(tmp_path / "all.csv") if row[3] == "grade"]
    assert names[:6] == [*((name, name) for name in ("<b>", "'=1+1", *ODD_NAMES[2:])), ("'007", "007")]


def test_the_oldest_lots_make_way_at_the_cap(tmp_path):
    with closing(Records(tmp_path, 0.1)) as records:
        for number in range(150):
            records.start_lot(str(number))
            records.add(sums(*(item(f"grade {grade}") for grade in range(30))))
            records.end_lot()
        kept = [int(lot.name) for lot in records.all_lots()]
    assert kept == list(range(kept[0], 150))
    assert 20 < len(kept) < 150
    assert (tmp_path / FILE_NAME).stat().st_size < 0.11e6


def test_a_newer_schema_is_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as db:
        db.execute("PRAGMA user_version = 2")
    before = (tmp_path / FILE_NAME).read_bytes()
    with pytest.raises(TeasortError, match="newer teasort"):
        Records(tmp_path, 1)
    assert (tmp_path / FILE_NAME).read_bytes() == before


def test_counts_wait_under_an_alarm_until_the_file_can_be_written(tmp_path):
    (tmp_path / FILE_NAME).write_bytes(b"a worn card" * 100)
    books = Bookkeeper(tmp_path, 1, alarms := Alarms(), print)
    for _ in range(2):
        books.count(item())
        books.save()
    assert alarms.standing == {Alarm.RECORDS}
    (tmp_path / FILE_NAME).unlink()
    books.save()
    assert (books.lot.sums.tally().items, alarms.standing) == (2, set())


def count_until_killed(state, counted):
    with Bookkeeper(state, 1, Alarms(), lambda name: None) as books:
        while True:
            counted.value += 1
            books.count(item(f"grade {counted.value % 40}"))
            time.sleep(0.005)


def test_fifty_kills_leave_the_lot_open_and_cost_under_two_seconds_each(tmp_path):
    context, rng = multiprocessing.get_context("forkserver"), random.Random(0)
    context.set_forkserver_preload(["teasort.records.bookkeeper", "pytest", "support"])

    def kill_five_times(state, lives_s):
        with closing(Records(state, 1)) as records:
            records.start_lot("Hill 3")
        saved = 0
        for life_s in lives_s:
            counted = context.RawValue("i", saved)
            (process := context.Process(target=count_until_killed, args=(state, counted))).start()
            time.sleep(max(0, life_s - 2))
            due = counted.value
            time.sleep(min(life_s, 2))
            process.kill()
            process.join()
            with closing(Records(state, 1)) as records:
                lot = records.open_lot()
            assert lot.name == "Hill 3"
            saved = lot.sums.tally().items
            assert due <= saved <= counted.value
        return saved

    lives_s = [[rng.uniform(0, 3.5) for _ in range(5)] for _ in range(10)]
    with ThreadPoolExecutor(10) as pool:
        assert all(pool.map(kill_five_times, [tmp_path / str(n) for n in range(10)], lives_s))
