import cv2
import numpy as np
import pytest

from support import lay_out, sprites
from teasort.vision.cutout import cut_out, whole_frame
from teasort.vision.descriptors import DESCRIPTORS, EMBEDDING, describe
from teasort.vision.descriptors.colour_edge import COLOUR_FEATURES
from teasort.vision.descriptors.limbs import describe_limbs
from teasort.vision.descriptors.outline import trace_outlines
from teasort.vision.descriptors.pixels import without_stalk
from teasort.vision.finder import find_items

NUMPY_ONLY = [name for name in DESCRIPTORS if name != EMBEDDING]


def drawn(draw):
    mask = np.zeros((300, 300), np.uint8)
    draw(mask)
    return cut_out(np.full((300, 300, 3), (30, 110, 60), np.uint8), mask)


def test_shape_knows_a_shoot_again_when_turned_mirrored_or_smaller():
    pictures = [
        lay_out([sprite], [(110, 110)], (440, 440))[0] for sprite in sprites(["bud_2_leaves"] * 12, 1, 200)
    ]
    reference = describe([find_items(picture)[0].cut_out() for picture in pictures], ["shape"])
    for angle_deg, scale, mirror in ((37, 1, 1), (0, 1, -1), (200, 0.6, -1)):
        matrix = cv2.getRotationMatrix2D((220, 220), angle_deg, scale)
        moved = [
            cv2.warpAffine(p[:, ::mirror].copy(), matrix, (440, 440), borderValue=(235,) * 3)
            for p in pictures
        ]
        features = describe([find_items(picture)[0].cut_out() for picture in moved], ["shape"])
        gaps = np.abs((features[:, None] - reference) / (reference.std(axis=0) + 1e-3)).mean(axis=2)
        assert (gaps.argmin(axis=1) == np.arange(12)).sum() >= 11
        assert gaps.diagonal().mean() < 0.55 * gaps.mean()


@pytest.mark.parametrize("arms", [3, 4, 5])
def test_limbs_are_counted(arms):
    star = np.exp(1j * np.pi * np.arange(2 * arms) / arms) * np.tile([140, 25], arms) + (150 + 150j)
    cutout = drawn(lambda mask: cv2.fillPoly(mask, [star.view(float).reshape(-1, 2).astype(np.int32)], 255))
    assert describe_limbs(trace_outlines([cutout.mask]))[-1][0, 0] == pytest.approx(arms, abs=0.2)


def test_the_skeleton_of_a_bar_is_half_its_width_from_the_outline():
    bar = drawn(lambda mask: cv2.rectangle(mask, (25, 138), (274, 162), 255, cv2.FILLED))
    assert np.median(trace_outlines([bar.mask]).thickness) == pytest.approx(0.05, abs=0.006)


def test_colour_edge_puts_a_plain_green_in_one_bin_and_finds_an_edge_where_it_is():
    picture = np.full((128, 128, 3), (40, 140, 60), np.uint8)
    plain = describe([whole_frame(picture)], ["colour-edge"])[0]
    assert np.flatnonzero(plain).tolist() == [40 // 16, 16 + 140 // 16, 32 + 60 // 16, 48 + 3 * 9 + 2 * 3 + 1]
    picture[:, 68:] = 255
    edges = describe([whole_frame(picture)], ["colour-edge"])[0, COLOUR_FEATURES:].reshape(16, 16)
    assert np.flatnonzero(edges.sum(axis=0)).tolist() == [8]


def test_pixels_takes_the_stalk_off_a_leaf():
    def blade(mask):
        cv2.ellipse(mask, (110, 150), (90, 40), 0, 0, 360, 255, cv2.FILLED)

    def with_stalk(mask):
        blade(mask)
        cv2.line(mask, (190, 150), (290, 150), 255, 4)

    bare_px = drawn(blade).mask.sum()
    assert drawn(with_stalk).mask.sum() < 0.6 * bare_px
    assert without_stalk(drawn(with_stalk)).mask.sum() == pytest.approx(bare_px, rel=0.08)


@pytest.mark.parametrize("name", NUMPY_ONLY)
def test_odd_items_get_finite_features_alone_or_in_a_batch(name):
    cutouts = [
        drawn(lambda mask: cv2.line(mask, (5, 5), (290, 280), 255, 1)),
        drawn(lambda mask: cv2.circle(mask, (150, 150), 1, 255, cv2.FILLED)),
        drawn(lambda mask: cv2.circle(mask, (150, 150), 100, 255, 3)),
        whole_frame(np.zeros((5, 9, 3), np.uint8)),
    ]
    together = describe(cutouts, [name])
    assert np.isfinite(together).all()
    np.testing.assert_allclose(
        together, np.vstack([describe([cutout], [name]) for cutout in cutouts]), atol=1e-4
    )
