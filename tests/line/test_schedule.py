import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from teasort.line.layout import Valve
from teasort.line.odometer import EncoderOdometer
from teasort.line.schedule import Pulse, PulseSchedule, WiringCheck
from teasort.reasons import Reason
from teasort.simulation.motion import Motion, SimulatedEncoder

STEADY = Motion.steady(1000)


def pulse(aim_mm, room_mm=100, item=1):
    return Pulse(aim_mm - room_mm / 2, aim_mm + room_mm / 2, aim_mm, 17, item)


def play(pulses, motion=STEADY, start_s=0.0, end_s=3.0, **valve):
    """The pin's on and off times in ms, as (pulses, 2), and each item's outcome."""
    odometer, encoder = EncoderOdometer(2), SimulatedEncoder(motion, 2)
    schedule = PulseSchedule([Valve(17, "bud", 0, 300, **valve)], odometer)
    for each in pulses:
        schedule.add(each)
    now_s, edges_ms = start_s, []
    while now_s < end_s:
        odometer.record(encoder.ticks_until(now_s), now_s)
        edges_ms += [1000 * now_s for _ in schedule.advance(now_s)]
        now_s = min(max(schedule.next_due_s, now_s + 1e-6), now_s + 0.005)
    assert len(edges_ms) % 2 == 0, "the gate was left on"
    return np.reshape(edges_ms, (-1, 2)), dict(schedule.take_outcomes())


def test_a_pulse_is_centred_on_its_aim_and_early_by_the_lag():
    edges_ms, outcomes = play([pulse(500)])
    np.testing.assert_allclose(edges_ms, [[484, 496]], atol=0.01)
    assert outcomes == {1: None}


def test_overlapping_pulses_merge_and_others_do_not():
    edges_ms, outcomes = play([pulse(500, item=1), pulse(508, item=2), pulse(600, item=3)])
    np.testing.assert_allclose(edges_ms, [[484, 504], [584, 596]], atol=0.01)
    assert outcomes == {1: None, 2: None, 3: None}


def test_a_pulse_is_moved_or_shortened_to_fit_and_withheld_if_it_cannot():
    edges_ms, outcomes = play([Pulse(498, 600, 500, 17, 1), pulse(700, 8, item=2), pulse(900, 4, item=3)])
    np.testing.assert_allclose(edges_ms, [[488, 500], [686, 694]], atol=0.01)
    assert outcomes == {1: None, 2: None, 3: Reason.CROWDED}


def test_a_pulse_that_comes_too_late_does_not_fire():
    edges_ms, outcomes = play([pulse(500)], start_s=0.493)
    assert (edges_ms.size, outcomes) == (0, {1: Reason.LATE})


def test_a_pulse_follows_the_belt_through_a_stop_and_a_change_of_speed():
    edges_ms, _ = play([pulse(500)], Motion([(0, 1000), (0.2, 0), (1.2, 600)]))
    np.testing.assert_allclose(edges_ms, [[1684, 1696]], atol=0.1)


def test_a_jet_closes_when_the_belt_stops_under_it():
    edges_ms, _ = play([pulse(500)], Motion([(0, 1000), (0.48, 0)]), pulse_s=0.08)
    assert edges_ms[0, 0] == pytest.approx(450, abs=0.1)
    assert edges_ms[0, 1] < 505


def test_a_wheel_that_chatters_on_a_standing_belt_is_no_start():
    odometer = EncoderOdometer(2)
    odometer.record([*((0.005 * count, count) for count in range(10)), (3.0, 10), (3.001, 11)], 3.002)
    assert odometer.speed_mm_s() == 0


def test_a_flap_is_held_for_the_whole_item_even_through_a_short_stop():
    edges_ms, outcomes = play([pulse(500, 60)], Motion([(0, 1000), (0.5, 0), (0.6, 1000)]), is_flap=True)
    np.testing.assert_allclose(edges_ms, [[460, 620]], atol=0.1)
    assert outcomes == {1: None}


def test_a_flap_that_could_not_be_held_to_the_end_stays_shut():
    edges_ms, outcomes = play([pulse(500, 300)], is_flap=True)
    assert (edges_ms.size, outcomes) == (0, {1: Reason.GATE_LIMIT})


def test_merged_pulses_cannot_outlast_the_longest_on_time():
    edges_ms, outcomes = play([pulse(500 + 10 * n, item=n) for n in range(40)], max_on_s=0.1, max_duty=1)
    assert np.diff(edges_ms).max() <= 100.01
    assert Reason.GATE_LIMIT in outcomes.values()


@given(
    st.lists(st.tuples(st.floats(50, 900), st.floats(0, 200)), max_size=60),
    st.lists(st.sampled_from([0, 300, 1000, 1500]), min_size=3, max_size=3),
    st.floats(0.006, 0.06),
    st.floats(0.1, 1),
)
def test_no_pulses_and_no_motion_can_break_the_limits(wishes, speeds, pulse_s, max_duty):
    motion = Motion([*zip((0, 0.25, 0.5), speeds, strict=True), (0.75, 1000)])
    pulses = [pulse(aim_mm, room_mm, item) for item, (aim_mm, room_mm) in enumerate(wishes)]
    edges_ms, outcomes = play(pulses, motion, end_s=2, pulse_s=pulse_s, max_on_s=0.06, max_duty=max_duty)
    assert sorted(outcomes) == list(range(len(pulses)))
    on_ms = np.diff(edges_ms).ravel()
    assert (on_ms <= 60.01).all()
    for first in range(len(on_ms)):
        assert (on_ms[first:].cumsum() <= max_duty * (edges_ms[first:, 1] - edges_ms[first, 0]) + 60.01).all()


@given(
    st.lists(st.sampled_from(["pulse", "check", "check", "stop", "go", "cancel"]), max_size=40), st.booleans()
)
def test_no_mix_of_pulses_test_pulses_stops_and_alarms_leaves_a_gate_on(steps, is_flap):
    speeds = [
        (0.02 * at, 1000 * (step == "go")) for at, step in enumerate(steps, 1) if step in ("stop", "go")
    ]
    motion, odometer = Motion([(0, 1000), *speeds, (1, 1000)]), EncoderOdometer(2)
    schedule = PulseSchedule([Valve(17, "bud", 0, 300, max_on_s=0.15, is_flap=is_flap)], odometer)
    encoder, edges_ms = SimulatedEncoder(motion, 2), []
    for now_ms in range(1400):
        now_s, step = now_ms / 1000, dict(enumerate(steps, 1)).get(now_ms / 20)
        odometer.record(encoder.ticks_until(now_s), now_s)
        if step == "pulse":
            schedule.add(pulse(motion.position_mm(now_s) + 70, item=now_ms))
        elif step == "check":
            schedule.check_wiring(WiringCheck(17, now_ms))
        edges_ms += [
            now_ms
            for _ in (schedule.cancel(now_s, Reason.ALARM) if step == "cancel" else schedule.advance(now_s))
        ]
    assert len(edges_ms) % 2 == 0
    assert (np.diff(edges_ms)[::2] <= 151).all()
    assert len(schedule.take_outcomes()) == steps.count("pulse") + steps.count("check")
