"""K-SVD (Aharon, Elad and Bruckstein, 2006). Signals and atoms are rows of unit length."""

import numpy as np

from teasort.arrays import Array
from teasort.recognition.numerics import unit_rows
from teasort.recognition.sparse import TOLERANCE, pursue


def sparse_codes(signals: Array, atoms: Array, sparsity: int, gram: Array | None = None) -> Array:
    """(signals, atoms): least-squares coefficients on the atoms that pursuit chooses."""
    gram, correlations = atoms @ atoms.T if gram is None else gram, signals @ atoms.T
    chosen = pursue(correlations[:, None], gram[None], sparsity)[0][:, 0]
    is_used = chosen >= 0
    system = np.where(
        is_used[:, :, None] & is_used[:, None], gram[chosen[:, :, None], chosen[:, None]], np.eye(sparsity)
    )
    values = np.linalg.solve(system, (np.take_along_axis(correlations, chosen, 1) * is_used)[..., None])[
        ..., 0
    ]
    codes = np.zeros_like(correlations)
    codes[np.nonzero(is_used)[0], chosen[is_used]] = values[is_used]
    return codes


def learn_dictionary(signals: Array, size: int, sparsity: int, seed: int, most_rounds: int = 12) -> Array:
    """(size, dimensions). With fewer signals than atoms, the spare atoms are zero."""
    used = min(size, len(signals))
    atoms = signals[np.random.default_rng(seed).choice(len(signals), used, replace=False)]
    error = np.inf
    for _ in range(most_rounds):
        codes = sparse_codes(signals, atoms, min(sparsity, used))
        residuals = signals - codes @ atoms
        for index in range(used):
            _renew(index, atoms, codes, residuals)
        before, error = error, float(np.sqrt((residuals**2).sum(axis=1).mean()))
        if error < TOLERANCE or abs(before - error) < 1e-4 * error:
            break
    return np.pad(atoms, ((0, size - used), (0, 0)))


def _renew(index: int, atoms: Array, codes: Array, residuals: Array) -> None:
    """Make one atom and its coefficients the best rank-one fit to what the other atoms leave."""
    users = np.flatnonzero(codes[:, index])
    target = residuals[users] + np.outer(codes[users, index], atoms[index])
    likeness = np.abs(atoms[:index] @ atoms[index]).max(initial=0)
    if not users.size or likeness > 0.99:  # a wasted atom starts again from the worst-served signal
        worst = (residuals**2).sum(axis=1).argmax()
        atoms[index], codes[users, index], residuals[users] = unit_rows(residuals[worst]), 0, target
        residuals[worst] = 0
        return
    for _ in range(3):  # power iteration from the old atom, which is already close
        atoms[index] = unit_rows(target @ atoms[index] @ target)
    codes[users, index] = target @ atoms[index]
    residuals[users] = target - np.outer(codes[users, index], atoms[index])
