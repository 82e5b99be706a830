import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from teasort.vision.descriptors import describe
from teasort_trainer.heads.forest import export, grow
from teasort_trainer.sources import photo_files


def test_probabilities_equal_scikit_learns_on_real_features(real_photos):
    sources = photo_files(real_photos / "flavia")[::6]
    features = describe(
        [source.look(False).items[0].cut_out() for source in sources], ["shape", "colour-edge"]
    )
    forest = grow(features[::2], np.array([source.label for source in sources])[::2], seed=0, trees=35)
    np.testing.assert_allclose(
        export(forest).probabilities(features), forest.predict_proba(features), atol=1e-6
    )


@settings(max_examples=60)
@given(
    arrays(np.float32, (24, 3), elements=st.floats(-1e6, 1e6, width=32)),
    arrays(int, 24, elements=st.integers(0, 3)),
)
def test_probabilities_equal_scikit_learns_on_and_beside_every_threshold(features, targets):
    forest = grow(features, targets, seed=0, trees=4).set_params(n_jobs=1)
    probes = list(features)
    for tree in (estimator.tree_ for estimator in forest.estimators_):
        reaches = tree.decision_path(features).toarray().astype(bool)
        for node in np.flatnonzero(tree.children_left >= 0):
            on = np.float32(tree.threshold[node])
            for value in (on, np.nextafter(on, np.float32(np.inf)), np.nextafter(on, np.float32(-np.inf))):
                probes.append(features[reaches[:, node]][0].copy())
                probes[-1][tree.feature[node]] = value
    probes, ours = np.array(probes), export(forest)
    np.testing.assert_allclose(ours.probabilities(probes), forest.predict_proba(probes), atol=1e-6)
    np.testing.assert_allclose(ours.probabilities(probes[-1:]), forest.predict_proba(probes[-1:]), atol=1e-6)
