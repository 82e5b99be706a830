import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import EXAMPLE, ROOT, run
from teasort.config.reading import check_line, load_config, read_settings
from teasort.config.settings import AnyConfig, Section
from teasort.errors import TeasortError
from teasort.recognition.bundle import load_bundle
from teasort.simulation.setup import REFERENCE_LINE

STARTER = load_bundle(None)
FAULTY = """
colour = "green"
[camera]
source = "simulated"
mm_per_px = 0.25
frames_per_sec = 60
[belt]
width_mm = -360
speed_mm_s = 1200
channels = 2
items_per_s = 70
[encoder]
mm_per_pulse = 5
pin = 17
[[gate]]
grade = "bud"
distance_mm = 40
pins = [17, 14]
[[gate]]
grade = "silver_tips"
distance_mm = 400
pins = [5, 99]
[[gate]]
grade = "coarse"
distance_mm = 500
pins = [22]
active_low = true
[gpio]
driver = "mock"
trace = "pins.txt"
[serial]
port = "/dev/null"
baud = 9600
"""


def test_every_problem_is_reported_together_before_any_pin_is_touched(tmp_path):
    (tmp_path / "line.toml").write_text(FAULTY)
    result = run("teasort", "run", "--config", tmp_path / "line.toml")
    assert result.returncode == 1
    assert not (tmp_path / "pins.txt").exists()
    expected = [
        "colour: unknown key; use model, state, camera",
        "camera.frames_per_sec: unknown key; did you mean frames_per_s?",
        "belt.width_mm: -360 is not allowed; it should be greater than or equal to 10",
        "gate[1].pins: pin 17 is also used by encoder.pin; give each its own pin",
        "gate[1].pins: pin 14 is reserved for the serial port; use 2-13 or 16-27",
        "gate[1].distance_mm: an item gets there before its pulse can, at 1200 mm/s; move the gate to 12",
        "gate[2].grade: the model has no 'silver_tips'; use one of bud, ",
        "gate[2].pins: pin 5 is pulled up at power-on, which opens the gate; use 9-13 or 16-27",
        "gate[2].pins[2]: 99 is not allowed",
        "gate[3].pins: pin 22 is pulled down at power-on, which opens an active-low gate",
        "gate[3].pins: 1 pins for 2 channels",
        "serial.baud: too slow for 70 items a second; use 115200",
    ]
    assert [text for text in expected if f"\n  {text}" not in result.stderr] == []
    assert f"{len(expected)} problems" in result.stderr


def test_a_gate_takes_what_it_leaves_out_from_the_valves(tmp_path):
    (tmp_path / "line.toml").write_text(EXAMPLE.read_text().replace("pins = [22]", "pins = [22]\nlag_ms = 4"))
    valves = load_config(tmp_path / "line.toml").layout().valves
    assert [(valve.lag_s, valve.pulse_s) for valve in valves] == [
        (0.01, 0.025),
        (0.004, 0.025),
        (0.01, 0.025),
    ]


def test_a_file_from_notepad_reads_the_same_or_says_why_not(tmp_path):
    path, text = tmp_path / "line.toml", EXAMPLE.read_text()
    path.write_text(text)
    clean = load_config(path)
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert load_config(path) == clean
    path.write_text(text, encoding="utf-16")
    with pytest.raises(TeasortError, match="not UTF-8"):
        load_config(path)
    path.write_text(text.replace("0.2", "0,2"))
    with pytest.raises(TeasortError, match=r"line \d+.*decimal point"):
        load_config(path)


def all_keys():
    sections = Section.__subclasses__()
    return sorted(
        {
            key
            for kind in (*sections, *(s for kind in sections for s in kind.__subclasses__()))
            for key in kind.model_fields
        }
    )


ANYTHING = st.recursive(
    st.integers(-5, 5000)
    | st.floats()
    | st.booleans()
    | st.text(max_size=5)
    | st.sampled_from(["video", "bud", "~x"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(all_keys()), inner, max_size=3)
    ),
    max_leaves=5,
)


@settings(max_examples=200)
@given(st.data())
def test_any_wrong_value_gets_a_message_and_no_crash(data):
    line = read_settings(REFERENCE_LINE) | {"serial": {"port": "x", "baud": 115200}}
    for _ in range(data.draw(st.integers(1, 3))):
        tables = [line, *line.values(), *(line["gate"] if isinstance(line.get("gate"), list) else ())]
        table = data.draw(st.sampled_from([table for table in tables if isinstance(table, dict)]))
        table[data.draw(st.sampled_from([*table, *table, *all_keys()]))] = data.draw(ANYTHING)
    try:
        assert isinstance(check_line(line, REFERENCE_LINE, lambda _: STARTER)[0], AnyConfig)
    except TeasortError as error:
        assert re.search(r"\d+ problems?\n  \w", str(error))


def test_the_reference_names_every_key():
    text = (ROOT / "docs" / "configuration.md").read_text()
    assert [key for key in all_keys() if not re.search(rf"[`\[]{key}[`\]]", text)] == []
