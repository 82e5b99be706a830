import numpy as np
from sklearn.datasets import make_swiss_roll
from sklearn.manifold import LocallyLinearEmbedding

from teasort.recognition.heads.gk import place
from teasort_trainer.fuzzy import NEIGHBOURS, fuzzy_c_means, gustafson_kessel, k_means
from teasort_trainer.papers.fuzzy_clusters import matched_accuracy

TRUTH = np.repeat([0, 1], 100)


def two_lines(thickness):
    rng = np.random.default_rng(0)
    return np.column_stack([rng.uniform(-10, 10, 200), TRUTH + rng.normal(0, thickness, 200)]) @ [
        [0.8, 0.6],
        [-0.6, 0.8],
    ]


def test_gk_parts_two_long_thin_clusters_that_round_ones_cannot():
    points = two_lines(0.08)
    assert matched_accuracy(gustafson_kessel(points, 2, 0).labels, TRUTH) == 1
    assert matched_accuracy(k_means(points, 2, 0).labels, TRUTH) < 0.65
    assert matched_accuracy(fuzzy_c_means(points, 2, 0).labels, TRUTH) < 0.65


def test_gk_survives_a_singular_covariance():
    partition = gustafson_kessel(np.column_stack([two_lines(0), np.zeros(200)]), 2, 0)
    np.testing.assert_allclose(partition.memberships.sum(axis=1), 1)
    assert matched_accuracy(partition.labels, TRUTH) == 1
    assert matched_accuracy(gustafson_kessel(np.eye(2)[TRUTH], 2, 0).labels, TRUTH) == 1


def test_placing_a_new_point_agrees_with_scikit_learns_transform():
    points = make_swiss_roll(330, noise=0.05, random_state=0)[0]
    lle = LocallyLinearEmbedding(n_neighbors=NEIGHBOURS, n_components=3, eigen_solver="dense").fit(
        points[:300]
    )
    np.testing.assert_allclose(
        place(points[290:], points[:300], lle.embedding_, NEIGHBOURS), lle.transform(points[290:]), atol=1e-9
    )
