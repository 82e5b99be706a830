from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from teasort.line.view import View
from teasort.line.watcher import BeltWatcher, Scene
from teasort.vision.backdrop import Backdrop

VIEW = View((200, 500), 0.5, 100)


def watch(blocks, steps_mm, speed_error=1.0, belt=230, item=(30, 100, 50), shortest_px=10):
    """Film blocks of (lead, length, left) in mm, and return what the watcher made of them."""
    watcher, position_mm, looks = BeltWatcher(VIEW.length_mm), 0.0, []
    backdrop = Backdrop(np.full((2, 2, 3), belt, np.uint8), VIEW.frame_px, is_dark=belt < 100)
    while position_mm < max((lead + length for lead, length, _ in blocks), default=0) + 50:
        frame = np.full((500, 200, 3), belt, np.uint8)
        for lead_mm, length_mm, left_mm in blocks:
            bottom_px = round(500 - 2 * (lead_mm - position_mm))
            cv2.rectangle(
                frame, (2 * left_mm, bottom_px - 2 * length_mm, 30, 2 * length_mm), item, cv2.FILLED
            )
        if watcher.wants_frame(position_mm * speed_error):
            looks.append(watcher.look(Scene(frame, backdrop, VIEW, position_mm * speed_error, shortest_px)))
        position_mm += steps_mm[len(looks) % len(steps_mm)]
    return [sighting for look in looks for sighting in look.sightings], [
        h for look in looks for h in look.hazards
    ]


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(st.integers(4, 60), st.integers(8, 90), st.sampled_from([5, 40, 75])),
        min_size=1,
        max_size=12,
    ),
    st.lists(st.floats(5, 60), min_size=1, max_size=4),
    st.floats(0.92, 1.08),
)
def test_every_item_is_seen_once_and_whole_at_any_frame_spacing(items, steps_mm, speed_error):
    blocks, free_mm = [], dict.fromkeys([5, 40, 75], 300)
    for gap_mm, length_mm, left_mm in items:
        blocks.append((free_mm[left_mm] + gap_mm, length_mm, left_mm))
        free_mm[left_mm] += gap_mm + length_mm
    sightings, _ = watch(blocks, steps_mm, speed_error)
    assert len(sightings) == len(blocks)
    assert not any(sighting.item.is_cut_off for sighting in sightings)


@pytest.mark.parametrize("shortest_px", [10, 40])
def test_an_item_whose_tip_was_too_short_to_notice_is_still_seen_whole(shortest_px):
    for lead_mm in range(400, 450, 2):
        (sighting,), _ = watch([(lead_mm, 30, 40)], [5], shortest_px=shortest_px)
        assert not sighting.item.is_cut_off


def test_an_item_is_placed_in_belt_millimetres():
    (sighting,), _ = watch([(400, 30, 40)], [17])
    assert sighting.footprint == pytest.approx((400, 430, 40, 55), abs=0.8)
    assert sighting.centre_mm == pytest.approx((415, 47.5), abs=0.5)


def test_a_rolling_shutter_places_each_row_at_its_own_moment():
    view = replace(VIEW, skew_mm=20)
    assert [view.locate(0, y_px, 1000)[0] for y_px in (0, 250, 500)] == [1240, 1125, 1010]
    assert view.along_mm_per_px == pytest.approx(230 / 500)


def test_light_items_are_seen_on_a_black_belt():
    assert len(watch([(400, 30, 40), (500, 20, 5)], [17], belt=25, item=(200, 200, 200))[0]) == 2


def test_a_thing_longer_than_the_view_is_counted_once_and_all_of_it_is_kept_from_the_gates():
    (sighting,), hazards = watch([(300, 600, 40)], [20])
    assert sighting.item.is_cut_off
    kept = [sighting.footprint, *hazards]
    assert all(any(own.lead_mm <= mark <= own.tail_mm for own in kept) for mark in range(302, 892))


def test_belt_that_passed_unseen_is_kept_from_the_gates():
    _, hazards = watch([(700, 20, 40)], [400])
    assert any(hazard.lead_mm <= 250 and hazard.tail_mm >= 400 for hazard in hazards)


def test_a_frame_past_the_limit_of_items_counts_none_and_keeps_the_gates_shut():
    frame, view = np.full((1200, 1200, 3), 230, np.uint8), View((1200, 1200), 0.5, 600)
    frame[(np.indices((1200, 1200)) % 20 < 11).all(axis=0)] = (30, 100, 50)
    look = BeltWatcher(600).look(
        Scene(frame, Backdrop(np.full((2, 2, 3), 230, np.uint8), view.frame_px), view, 0, 5)
    )
    assert (look.is_swamped, look.sightings, look.hazards[-1]) == (True, [], (0, 600, 0, 600))
