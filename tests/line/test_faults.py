"""Faults and modes of a line, on virtual time."""

import cv2
import pytest

from support import EXAMPLE
from teasort.alarms import Alarms
from teasort.config.settings import EventSettings, TriggerSettings
from teasort.line.health import PictureHealth
from teasort.reasons import Reason
from teasort.recognition.model import Verdict
from teasort.simulation.setup import simulated_line
from teasort.simulation.virtual import VirtualWorld, run_virtual

UNSTEADY = [
    {"at_s": at_s, "speed_mm_s": speed} for at_s, speed in ((2, 840), (3.5, 0), (4.5, 1200), (6, 1560))
]


def line(*events, path=None, **simulation):
    return simulated_line(path, event=[EventSettings(**event) for event in events], **simulation)[0]


def without_encoder(config, **belt):
    return config.but(belt=belt, encoder=None)


def openings_s(trial):
    return [start_s for openings in trial.landing.open_s.values() for start_s, _ in openings]


class Spoiled(VirtualWorld):
    def __init__(self, config, spoil):
        super().__init__(config)
        self._spoil = spoil

    def picture(self, at_s):
        return self._spoil(super().picture(at_s), at_s)


def test_with_an_encoder_the_belt_may_stop_and_change_speed(starter):
    steady, unsteady = (run_virtual(line(*events, seconds=8), starter).score() for events in ((), UNSTEADY))
    assert unsteady["counted_once"] == unsteady["counted"] == steady["fed"]
    assert unsteady["purity"] > steady["purity"] - 0.01
    assert unsteady["recovery"] > steady["recovery"] - 0.04
    assert steady["alarms"] == unsteady["alarms"] == {}


def test_the_picture_alone_can_give_the_speed(starter):
    world = line({"at_s": 0, "speed_mm_s": 1000}, {"at_s": 4, "speed_mm_s": 1300}, seconds=7)
    score = run_virtual(
        without_encoder(world, speed_from_picture=True), starter, world=VirtualWorld(world)
    ).score()
    assert score["counted"] == pytest.approx(score["fed"], abs=2)
    assert score["purity"] > 0.97
    assert score["recovery"] > 0.94


@pytest.mark.parametrize("pitch_mm", [4.5, 5.5, 0.05], ids=["slipping", "too fast", "all but dead"])
def test_when_encoder_and_picture_disagree_nothing_fires(starter, pitch_mm):
    world = line(seconds=3)
    trial = run_virtual(world.but(encoder={"mm_per_pulse": pitch_mm}), starter, world=VirtualWorld(world))
    assert trial.alarms["speed"] == 1
    assert openings_s(trial) == []


def test_by_default_a_belt_without_an_encoder_may_run_off_its_speed_and_stop(starter):
    events = ({"at_s": at_s, "speed_mm_s": speed} for at_s, speed in ((0, 1250), (2, 0), (3, 1250)))
    score = run_virtual(without_encoder(line(*events, seconds=6)), starter).score()
    assert score["counted"] == pytest.approx(score["fed"], abs=3)
    assert score["purity"] > 0.96


def test_a_belt_that_stops_under_a_set_speed_stops_the_gates_until_it_runs_again(starter):
    config = without_encoder(
        line({"at_s": 2, "speed_mm_s": 0}, {"at_s": 4, "speed_mm_s": 1200}, seconds=4),
        speed_from_picture=False,
    )
    trial = run_virtual(config, starter)
    assert trial.alarms["speed"] == 1
    assert not any(2.7 < start_s < 4 for start_s in openings_s(trial))
    assert sum(start_s > 4 for start_s in openings_s(trial)) > 80
    assert len(trial.records) < 1.15 * len(trial.placed)


def test_a_long_stop_under_a_set_speed_does_not_count_the_same_items_on(starter):
    trial = run_virtual(
        line(
            {"at_s": 2, "speed_mm_s": 0}, {"at_s": 8, "speed_mm_s": 400}, path=EXAMPLE, seconds=9, seed=3
        ).but(belt={"speed_from_picture": False}),
        starter,
    )
    assert len(trial.records) <= len(trial.placed) + 6


def test_a_belt_that_runs_against_the_configured_direction_stops_the_gates(starter):
    config = line(path=EXAMPLE, seconds=8)
    trial = run_virtual(config, starter, world=Spoiled(config, lambda picture, _: cv2.flip(picture, 0)))
    assert trial.alarms["speed"] == 1
    assert len(openings_s(trial)) <= 1


@pytest.mark.parametrize(("lamp", "alarm"), [(0, "dim_lamp"), (0.5, "dim_lamp"), (1.6, "glare")])
def test_nothing_fires_or_is_counted_while_the_lamp_is_wrong(starter, lamp, alarm):
    trial = run_virtual(line({"at_s": 1.5, "lamp": lamp}, {"at_s": 2.5, "lamp": 1}, seconds=4), starter)
    assert trial.alarms[alarm] == 1
    assert not any(1.65 < start_s < 2.5 for start_s in openings_s(trial))
    assert not any(1.5 < record.seen_s < 2.5 for record in trial.records)
    assert sum(start_s > 2.5 for start_s in openings_s(trial)) > 70
    assert trial.score()["purity"] > 0.97


def test_a_lamp_that_is_out_at_the_start_is_not_taken_for_the_belt(starter):
    trial = run_virtual(line({"at_s": 0, "lamp": 0.1}, {"at_s": 1, "lamp": 1}, seconds=3), starter)
    assert trial.alarms["dim_lamp"] == 1
    assert trial.score()["recovery"] > 0.7


def test_lost_focus_stops_the_gates(starter):
    config = line(seconds=4)
    world = Spoiled(config, lambda picture, at_s: cv2.blur(picture, (9, 9)) if at_s > 2 else picture)
    trial = run_virtual(config, starter, world=world)
    assert trial.alarms["focus"] == 1
    assert 1.9 < max(openings_s(trial)) < 2.5


def test_a_rising_share_of_refusals_raises_an_alarm_that_clears_again():
    alarms, standing = Alarms(), []
    health = PictureHealth(alarms, False, 0.25)
    for refused in (10, 20, 30, 20, 10):
        health.check_refusals(
            [Verdict("bud", 1, Reason.UNSURE if n % 100 < refused else None) for n in range(200)]
        )
        standing.append("refusals" in alarms.standing)
    assert standing == [False, False, True, True, False]


def test_a_spot_on_the_lens_raises_an_alarm_and_is_not_counted_on(starter):
    config = line(path=EXAMPLE, seconds=10)
    world = Spoiled(
        config,
        lambda picture, at_s: cv2.circle(picture, (130, 330), 20, (60, 60, 60), -1) if at_s > 2 else picture,
    )
    trial = run_virtual(config, starter, world=world)
    assert trial.alarms["dirty_lens"] >= 1
    assert len(trial.records) <= len(trial.placed) + 6  # it is in some 100 looks


def test_a_stain_that_comes_round_every_turn_is_counted_only_the_first_time(starter):
    config = line(path=EXAMPLE, seconds=15, rate=0.4).but(belt={"length_mm": 1000})

    def stain(picture, at_s):
        return cv2.ellipse(
            picture, (100, round((400 * at_s % 1005 - 60) / 0.2)), (18, 40), 20, 0, 360, (50, 90, 90), -1
        )

    trial = run_virtual(config, starter, world=Spoiled(config, stain))
    assert trial.alarms["dirty_belt"] == 1
    assert len(trial.records) == len(trial.placed) + 1


def test_a_photo_eye_picks_the_frames_and_each_item_is_graded_once(starter):
    config = line(path=EXAMPLE, seconds=15, rate=2).but(trigger=TriggerSettings(pin=4, eye_mm=150))
    score = run_virtual(config, starter).score()
    assert score["counted_once"] == score["counted"] == 30
    assert min(score["purity"], score["recovery"]) > 0.9


@pytest.mark.parametrize("rate", [0.5, 2, 6])
def test_a_sound_line_raises_no_alarm_however_sparse_its_feed(starter, rate):
    assert run_virtual(line(path=EXAMPLE, seconds=40, rate=rate), starter).alarms == {}


def test_items_that_break_the_beam_while_the_camera_is_out_are_counted_as_late(starter):
    config = line(
        {"at_s": 2, "camera": "stalled"}, {"at_s": 6, "camera": "working"}, path=EXAMPLE, seconds=10, rate=1
    )
    score = run_virtual(config.but(trigger=TriggerSettings(pin=4, eye_mm=150)), starter).score()
    assert score["counted"] == score["fed"]
    assert score["late"] >= 1


def test_flaps_sort_too(starter):
    score = run_virtual(line(path=EXAMPLE, seconds=15, rate=2).but(valves={"kind": "flap"}), starter).score()
    assert score["purity"] > 0.9
    assert score["recovery"] > 0.6
    assert score["stray_pulses"] == 0
