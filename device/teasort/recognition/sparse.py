"""Orthogonal matching pursuit, for many signals on many dictionaries at once."""

import numpy as np

from teasort.arrays import Array

TOLERANCE = 0.01  # pursuit stops at this residual, for signals of unit length


def pursue(correlations: Array, grams: Array, most_atoms: int) -> tuple[Array, Array]:
    """Choose atoms one at a time, working on inner products alone.

    `correlations` is (signals, dictionaries, atoms) for signals and atoms of unit length, and
    `grams` is (dictionaries, atoms, atoms). Returns the atoms chosen, (signals, dictionaries,
    most_atoms) with -1 for none, and the squared residuals, (signals, dictionaries).
    """
    signals, dictionaries, atoms = correlations.shape
    remaining = correlations.reshape(-1, atoms).copy()  # of each atom with the residual
    rows = np.arange(len(remaining))
    own_dictionary = rows % dictionaries
    residuals = np.ones(len(rows), remaining.dtype)
    chosen = np.empty((len(rows), most_atoms), np.intp)
    # Row j holds every atom's share of the j-th orthogonal direction.
    directions = np.empty((len(rows), most_atoms, atoms), remaining.dtype)
    for step in range(most_atoms):
        best = np.abs(remaining).argmax(axis=1)
        fresh = grams[own_dictionary, best]
        if step:
            fresh = fresh - (directions[rows, :step, best][:, None] @ directions[:, :step])[:, 0]
        novelty = fresh[rows, best]
        is_useful = (novelty > 1e-5) & (residuals > TOLERANCE**2)
        scale = is_useful / np.sqrt(np.maximum(novelty, 1e-5))
        gain = remaining[rows, best] * scale
        directions[:, step] = fresh = fresh * scale[:, None]
        remaining -= gain[:, None] * fresh
        residuals -= gain * gain
        chosen[:, step] = np.where(is_useful, best, -1)
    return chosen.reshape(signals, dictionaries, -1), np.maximum(residuals, 0).reshape(signals, dictionaries)
