import binascii
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import wait_until
from teasort.hardware.serial_lines import frame_line, word
from teasort.hardware.serial_port import SerialWriter
from terminals import Terminal


@given(st.text(min_size=1))
def test_any_name_stays_one_word_on_one_line(name):
    line = frame_line(7, f"item {word(name)}").decode()
    (body, checksum), *rest = (part.split(" *") for part in line.splitlines())
    assert not rest
    assert [unquote(part) for part in body.split()] == ["7", "item", name]
    assert int(checksum, 16) == binascii.crc_hqx(body.encode(), 0xFFFF)


@pytest.fixture
def terminal(tmp_path):
    with Terminal(tmp_path / "tty") as terminal:
        yield terminal


def test_a_reader_that_stops_reading_blocks_nothing_and_the_loss_shows(terminal):
    writer = SerialWriter(str(terminal.path), 115200)
    for number in range(5000):
        writer.send(f"item {number} {'x' * 60}")
    writer.send("alarm", is_urgent=True)
    wait_until(lambda: any("item 4999" in line for line in terminal.lines()))
    writer.close()
    texts = [line.split()[1] for line in terminal.lines()]
    assert writer.dropped > 0
    assert texts.index("alarm") < len(texts) - 900
    assert int(terminal.lines()[-1].split()[0]) == 5001


def test_the_port_is_opened_again_after_an_unplug(terminal):
    writer = SerialWriter(str(terminal.path), 115200)
    writer.send("before")
    wait_until(terminal.lines)
    terminal.unplug()
    writer.send("lost")
    wait_until(lambda: writer.dropped == 1)
    writer.send("after")
    terminal.plug()
    wait_until(lambda: len(terminal.lines()) == 2)
    writer.close()
    assert [line.split()[:2] for line in terminal.lines()] == [["1", "before"], ["3", "after"]]
