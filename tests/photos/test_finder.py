import cv2
import numpy as np
import pytest

from support import lay_out, sheet_of_each_class, sprites
from teasort.photos.grading import grade_picture
from teasort.reasons import Reason
from teasort.simulation.drawing import pushed_together
from teasort.simulation.shoots import CLASSES, GRADES
from teasort.vision.finder import FindingError, find_items
from teasort.vision.geometry import Box

Y, X = np.indices((600, 900))


def lit(picture, light):
    return np.clip(picture * light, 0, 255).astype(np.uint8)


def assert_finds(picture, boxes):
    found = find_items(picture)
    assert len(found) == len(boxes)
    assert all(max(box.agreement(item.box) for item in found) > 0.8 for box in boxes)
    assert not any(item.is_cut_off for item in found)


@pytest.mark.parametrize(
    "light",
    [
        1.0,
        0.4,
        (0.7, 0.9, 1.05),
        (0.45 + 0.55 * X / 900)[..., None],
        np.where(X + Y > 800, 0.5, 1)[..., None],
        np.where(abs(X - 450) < 60, 0.55, 1)[..., None],
        (1 - 0.12 * (X % 300 < 3) - 0.12 * (Y % 290 < 3))[..., None],
    ],
    ids=["even", "dim", "tinted", "falling off", "half in hard shadow", "a band of shadow", "creased"],
)
def test_finds_every_item_whatever_the_light(light):
    picture, boxes = sheet_of_each_class()
    assert_finds(lit(picture, cv2.GaussianBlur(np.ones(picture.shape) * light, (0, 0), 1.5)), boxes)


@pytest.mark.parametrize("paper", [(150, 150, 150), (200, 110, 30), (40, 40, 200), (12, 12, 12)])
def test_finds_items_on_other_plain_colours(paper):
    assert_finds(*lay_out(sprites(CLASSES[1:], seed=8), paper=paper))


@pytest.mark.parametrize("table", [(40, 40, 40), (90, 150, 200), (130, 130, 130)])
def test_the_table_and_what_lies_on_it_are_no_items(table):
    sheet, boxes = sheet_of_each_class()
    picture = np.full((900, 1300, 3), table, np.uint8)
    picture[150:750, 200:1100] = sheet
    cv2.circle(picture, (90, 400), 50, (30, 30, 160), cv2.FILLED)
    assert_finds(picture, [box.moved(200, 150) for box in boxes])


def test_a_pale_thin_stem_does_not_cut_a_shoot_in_two():
    picture = np.full((400, 600, 3), 235, np.uint8)
    cv2.line(picture, (230, 200), (330, 200), (185, 215, 210), 3)
    for centre in ((200, 200), (360, 200)):
        cv2.ellipse(picture, centre, (45, 18), 0, 0, 360, (20, 80, 40), cv2.FILLED)
    assert_finds(picture, [Box(155, 182, 251, 37)])


def test_finds_a_narrow_bud_in_a_large_photo_and_a_shoot_that_fills_one():
    assert_finds(*lay_out(sprites(["bud"], 2, length_px=110), [(1500, 300)], (2000, 1500)))
    (shoot,) = sprites(["bud_2_leaves"], 2, length_px=900)
    assert_finds(*lay_out([shoot], [(8, 8)], np.add(shoot.opacity.shape[::-1], 16)))


def test_a_cut_out_leaves_out_a_neighbour_inside_its_box():
    picture = np.full((400, 400, 3), 235, np.uint8)
    cv2.polylines(picture, [np.array([(100, 100), (100, 300), (300, 300)])], False, (20, 90, 40), 14)
    cv2.circle(picture, (220, 180), 30, (20, 20, 200), cv2.FILLED)
    corner, disc = (item.cut_out().picture.astype(int) for item in find_items(picture))
    assert (corner[..., 2] - corner[..., 1]).max() < 10
    assert (disc[..., 2] - disc[..., 1]).max() > 150


def test_the_light_is_taken_out_of_a_cut_out():
    picture, _ = sheet_of_each_class()
    even, warm = (find_items(lit(picture, light))[0].cut_out() for light in (1, (0.5, 0.62, 0.7)))
    assert cv2.mean(warm.picture, warm.mask) == pytest.approx(cv2.mean(even.picture, even.mask), abs=8)


def test_an_item_over_the_edge_is_refused_as_cut_off(starter):
    picture, _ = lay_out(sprites(["loose_leaf", "loose_leaf"], 4), [(-50, 100), (400, 300)])
    assert [verdict.reason for verdict in grade_picture(picture, starter)[1]] == [Reason.CUT_OFF, None]


def test_touching_items_are_refused_or_parted_rightly(starter):
    rng, outcomes = np.random.default_rng(0), []
    for seed in range(60):
        kinds = sorted(rng.choice(CLASSES[1:], 2))
        picture, _ = lay_out([pushed_together(*sprites(kinds, seed), rng)], [(60, 60)], (480, 480))
        grades = [verdict.grade for verdict in grade_picture(picture, starter)[1]]
        outcomes.append(
            "parted"
            if sorted(map(str, grades)) == kinds
            else "wrong"
            if {*grades} & {*GRADES}
            else "no grade"
        )
    assert outcomes.count("parted") >= 5
    assert outcomes.count("wrong") <= 9


def test_blank_paper_has_no_items():
    grain = np.random.default_rng(0).normal(0, 4, (600, 900, 3))
    assert find_items(lit(200 + grain, (0.7 + 0.3 * X / 900)[..., None])) == []


def test_a_background_that_cannot_work_is_refused_with_the_cause():
    with pytest.raises(FindingError, match="green"):
        find_items(lay_out(sprites(CLASSES), paper=(60, 130, 40))[0])
    clutter = cv2.resize(np.random.default_rng(0).integers(0, 255, (60, 90, 3), np.uint8), (900, 600))
    with pytest.raises(FindingError, match="no plain background"):
        find_items(clutter)


@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (1, 900), (3000, 4), (9, 9)])
def test_a_photo_too_small_to_hold_anything_has_no_items(shape):
    assert find_items(np.full((*shape, 3), 240, np.uint8)) == []
