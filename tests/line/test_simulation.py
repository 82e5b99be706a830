import cv2
import pytest

from benchmarks.common import split
from support import EXAMPLE, json_lines, run
from teasort.line.layout import Footprint, Layout, Valve
from teasort.simulation.bins import land_items
from teasort.simulation.feed import Placed
from teasort.simulation.motion import Motion
from teasort.simulation.setup import simulated_line
from teasort.simulation.virtual import VirtualWorld, run_virtual


def test_a_minute_of_the_reference_line():
    (score,) = json_lines(run("teasort", "simulate", "--seconds", 60, "--seed", 11, "--json"))
    assert score["fed"] == 4200
    assert score["counted"] == pytest.approx(4200, rel=0.001)
    assert score["counted_once"] == pytest.approx(4200, rel=0.001)
    assert (score["late"], score["stray_pulses"]) == (0, 0)
    assert score["purity"] > 0.985
    assert score["recovery"] > 0.96


def test_a_wrong_gate_distance_ruins_the_score(starter):
    world, _ = simulated_line(seconds=4)
    gates = [gate.but(distance_mm=gate.distance_mm + 55) for gate in world.gate]
    score = run_virtual(world.but(gate=gates), starter, world=VirtualWorld(world)).score()
    assert score["purity"] < 0.5
    assert score["recovery"] < 0.3
    assert score["stray_pulses"] > 20


def test_a_large_slowdown_gives_late_items_and_no_stray_pulse():
    (score,) = json_lines(run("teasort", "simulate", "--seconds", 8, "--slowdown", 12, "--json"))
    assert score["late"] > 50
    assert score["stray_pulses"] == 0
    assert score["purity"] > 0.95


@pytest.mark.parametrize("direction", ["up", "left", "right"])
def test_the_belt_may_run_any_way_through_the_picture(starter, direction):
    config, _ = simulated_line(seconds=2)
    size = {} if direction == "up" else {"width_px": 1088, "height_px": 1456}
    score = run_virtual(config.but(camera={"direction": direction, **size}), starter).score()
    assert score["counted_once"] == 140
    assert min(score["purity"], score["recovery"]) > 0.94


def test_scattered_items_are_withheld_so_that_the_bins_stay_pure(starter):
    score = run_virtual(simulated_line(seconds=6, scatter=True)[0], starter).score()
    assert min(score["reasons"]["touching"], score["reasons"]["crowded"]) > 10
    assert score["purity"] > 0.93


def test_the_simulated_gate_moves_whatever_it_overlaps_for_three_milliseconds():
    layout = Layout(100, 2, (Valve(17, "bud", 0, 300, lag_s=0.01),))
    places = [(100, 120, 10, 30), (90, 98, 45, 60), (100, 120, 60, 80), (132, 150, 10, 30)]
    changes = [(0.38, 17, True), (0.415, 17, False), (0.9, 17, True), (0.91, 17, False)]
    landing = land_items(
        [Placed("x", Footprint(*place)) for place in places], changes, layout, Motion.steady(1000), 0
    )
    assert (landing.bins, landing.stray_pulses) == (["bud", "bud", None, None], 1)


def test_a_rate_that_the_belt_cannot_hold_is_refused():
    result = run("teasort", "simulate", "--rate", 400)
    assert result.returncode == 1
    assert "this belt holds about" in result.stderr


def test_realtime_runs_the_real_processes():
    (score,) = json_lines(
        run("teasort", "simulate", "--config", EXAMPLE, "--seconds", 4, "--realtime", "--json")
    )
    assert score["fed"] == score["counted"] == 16
    assert score["recovery"] > 0.7
    assert score["pulse_error_ms_p99"] > 0


def test_the_demo_prints_bins_and_leaves_a_clip(tmp_path):
    result = run("teasort", "demo", cwd=tmp_path)
    assert "Fed 700, counted 700, late 0." in result.stdout
    clip = cv2.VideoCapture(str(tmp_path / "teasort-demo.mp4"))
    assert clip.get(cv2.CAP_PROP_FRAME_COUNT) > 300
    assert clip.read()[1].shape == (640, 1440, 3)


def test_a_forest_on_twenty_real_leaves_a_class_sorts_the_rest(real_photos, tmp_path):
    training, test = split("flavia", 20, 0, tmp_path)
    model = tmp_path / "flavia.model"
    run("teasort-train", "fit", training, "-o", model, "--method", "forest", "--features", "shape,texture")
    assert json_lines(run("teasort-train", "evaluate", model, test, "--json"))[0]["accuracy"] >= 0.95
    (score,) = json_lines(
        run("teasort", "simulate", "--model", model, "--items", test, "--seconds", 12, "--json")
    )
    assert list(score["bins"])[:3] == [
        "01_pubescent_bamboo",
        "02_chinese_horse_chestnut",
        "03_anhui_barberry",
    ]
    assert score["purity"] >= 0.95
    assert score["recovery"] >= 0.85
