import csv
import signal
import subprocess
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from support import command, run, wait_until
from teasort.hardware.serial_lines import Line, LineReader, frame_line, word
from teasort.status.serial_watch import SerialWatch
from terminals import Terminal

NAMES = st.lists(st.text(min_size=1, max_size=8), max_size=4).map(tuple)


@given(st.lists(st.tuples(st.binary(max_size=30), NAMES), max_size=8), st.integers(1, 40))
def test_noise_between_lines_and_any_split_into_reads_lose_no_line(parts, step):
    stream = b"".join(
        noise + frame_line(n, " ".join(["lot", *map(word, names)])) for n, (noise, names) in enumerate(parts)
    )
    reader = LineReader()
    heard = [
        line for start in range(0, len(stream), step) for line in reader.feed(stream[start : start + step])
    ]
    assert heard == [Line(n, "lot", names) for n, (_, names) in enumerate(parts)]


@given(st.integers(0, 36), st.integers(1, 255))
def test_a_changed_byte_spoils_its_own_line_only(place, flip):
    spoiled = bytearray(frame_line(2, "item bud 0.98 ch1 143mm2 pin22"))
    spoiled[place] ^= flip
    heard = LineReader().feed(frame_line(1, "lot") + spoiled + frame_line(3, "lot"))
    assert [line.sequence for line in heard] == [1, 3]


@given(
    st.sampled_from(["item", "alarm", "clear", "totals", "start", "lot", "new"]),
    st.lists(st.text(max_size=4), max_size=6),
)
def test_a_line_of_nonsense_counts_no_item(kind, words):
    watch = SerialWatch(0)
    with suppress(ValueError):
        watch.hear(Line(1, kind, tuple(words)), 0)
    assert watch.tally.items == 0


def test_it_joins_in_mid_line_and_outlasts_noise_an_unplug_and_a_restart(tmp_path):
    saved = tmp_path / "log.csv"

    def send(terminal, *lines, before=b""):
        size = saved.stat().st_size
        terminal.wait_for_reader()
        terminal.write(before + b"".join(frame_line(*line) for line in lines))
        wait_until(
            lambda: saved.stat().st_size > size and f",{lines[-1][0]}," in saved.read_text().splitlines()[-1]
        )

    with Terminal(tmp_path / "tty") as terminal:
        monitor = subprocess.Popen(
            [command("teasort"), "monitor", terminal.path, "--save", saved], stdout=subprocess.PIPE, text=True
        )
        wait_until(saved.exists)
        send(
            terminal,
            (41, "item %3D1+1 0.98 ch1 100mm2 pin17"),
            (42, "item bud 0.9 ch1 50mm2 late"),
            before=b"pin17 *AB12\r\n",
        )
        send(terminal, (45, "item bud 0.4 ch1 50mm2 unsure"), before=b"43 item bu\x00\xfe 0.9 *0000\r\n")
        terminal.unplug()
        terminal.plug()
        send(
            terminal,
            (1, "start model=abcd1234"),
            (2, "lot Hill%203"),
            (3, "alarm dim_lamp the belt reads 31"),
        )
        monitor.send_signal(signal.SIGINT)
        shown = " ".join(monitor.communicate(timeout=20)[0].split())
    assert monitor.returncode == 0
    assert "ALARM dim_lamp the belt reads 31 Model abcd1234, lot Hill 3 3 items heard" in shown
    assert "=1+1 1 33.3% 50.0% bud 1 33.3% 25.0% refused: unsure 1 33.3% 25.0%" in shown
    assert "withheld: 1 late Lines lost: 2, garbled: 1. Restarts: 1" in shown
    with saved.open(encoding="utf-8-sig") as file:
        assert [row["best_guess"] for row in csv.DictReader(file)] == ["'=1+1", "bud", "bud", "", "", ""]


def test_a_missing_port_and_somebody_elses_file_are_named(tmp_path):
    assert "cannot open this serial port" in run("teasort", "monitor", tmp_path / "none").stderr
    (notes := tmp_path / "notes.txt").write_text("mine")
    with Terminal(tmp_path / "tty") as terminal:
        assert "no saved log" in run("teasort", "monitor", terminal.path, "--save", notes).stderr
    assert notes.read_text() == "mine"
