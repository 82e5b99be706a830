import numpy as np
from sklearn.linear_model import orthogonal_mp

from teasort.recognition.heads.dictionary import Dictionaries
from teasort.recognition.numerics import unit_rows
from teasort_trainer.ksvd import learn_dictionary, sparse_codes


def test_pursuit_agrees_with_scikit_learns():
    rng = np.random.default_rng(0)
    atoms, signals = unit_rows(rng.normal(size=(3, 15, 30))), unit_rows(rng.normal(size=(20, 30)))
    codes = [orthogonal_mp(own.T, signals.T, n_nonzero_coefs=4).T for own in atoms]
    np.testing.assert_allclose(sparse_codes(signals, atoms[1], 4), codes[1], atol=1e-8)
    errors = [((signals - code @ own) ** 2).sum(axis=1) for code, own in zip(codes, atoms, strict=True)]
    head = Dictionaries(None, None, None, atoms, np.array(4))
    np.testing.assert_allclose(head.residuals(signals), np.transpose(errors), atol=1e-8)


def test_pursuit_survives_repeated_and_empty_atoms():
    atoms = np.array([[1.0, 0, 0], [1, 0, 0], [0, 0, 0]])
    np.testing.assert_allclose(sparse_codes(np.array([[0.6, 0.8, 0]]), atoms, 3), [[0.6, 0, 0]])


def test_ksvd_recovers_a_planted_dictionary():
    rng = np.random.default_rng(0)
    planted = unit_rows(rng.normal(size=(30, 20)))
    codes = rng.normal(size=(1500, 30)) * (rng.random((1500, 30)).argsort(axis=1) < 3)
    signals = unit_rows(codes @ planted + rng.normal(0, 0.01, (1500, 20)))
    learned = learn_dictionary(signals, 30, sparsity=3, seed=0, most_rounds=80)
    assert (np.abs(planted @ learned.T).max(axis=1) > 0.99).sum() >= 27
