import math

from teasort.line.layout import Footprint, Layout, Valve
from teasort.line.router import Router
from teasort.line.schedule import Pulse

LAYOUT = Layout(100, 2, (Valve(16, "bud", 0, 300), Valve(17, "bud", 1, 300), Valve(18, "leaf", 0, 450)))
BUD = Footprint(100, 120, 10, 30)


def pulse_beside(neighbour, grade):
    router = Router(LAYOUT)
    router.add_item(1, "bud", BUD, (110, 20))
    router.add_item(2, grade, neighbour, (neighbour.lead_mm, neighbour.left_mm))
    return router.release(math.inf)[0]


def test_the_gate_is_chosen_by_grade_and_channel():
    router = Router(LAYOUT)
    valves = [
        router.add_item(1, grade, BUD, (110, across))
        for grade, across in (("bud", 49), ("bud", 51), ("leaf", 5))
    ]
    assert [valve.pin for valve in valves] == [16, 17, 18]
    assert router.add_item(2, "coarse", BUD, (110, 20)) is None
    assert router.add_item(3, None, BUD, (110, 20)) is None


def test_a_pulse_waits_until_the_belt_behind_its_item_has_been_seen():
    router = Router(LAYOUT)
    router.add_item(1, "bud", BUD, (110, 20))
    assert router.release(125) == []
    assert router.release(135) == [Pulse(395, 425, 410, 16, 1)]


def test_a_neighbour_bound_elsewhere_narrows_the_pulse():
    assert pulse_beside(Footprint(122, 140, 10, 30), "leaf")[:2] == (395, 415)
    assert pulse_beside(Footprint(80, 99, 45, 70), None)[:2] == (406, 425)
    assert pulse_beside(Footprint(90, 130, 35, 45), "coarse")[:2] == (410, 410)


def test_a_neighbour_for_the_same_bin_or_in_another_channel_does_not():
    assert pulse_beside(Footprint(90, 130, 35, 45), "bud")[:2] == (395, 425)
    assert pulse_beside(Footprint(90, 130, 60, 90), None)[:2] == (395, 425)
