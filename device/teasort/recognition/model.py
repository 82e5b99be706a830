"""A model: descriptors, a head, and the rules by which it refuses to grade."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from teasort.arrays import Array
from teasort.reasons import Reason
from teasort.recognition.heads import Head
from teasort.recognition.novelty import Novelty
from teasort.recognition.numerics import softmax
from teasort.vision.cutout import Cutout, other_views
from teasort.vision.descriptors import describe
from teasort.vision.descriptors.embedding import Network
from teasort.vision.item import Item


@dataclass(frozen=True)
class Verdict:
    best_guess: str
    confidence: float
    reason: Reason | None = None

    @property
    def grade(self) -> str | None:
        return self.best_guess if self.reason is None else None


@dataclass(frozen=True)
class Model:
    """The head has one output for each class, and then one for each of `refusals`."""

    classes: tuple[str, ...]
    refusals: tuple[Reason, ...]  # learned from examples, as classes are
    descriptors: tuple[str, ...]
    head: Head
    novelty: Novelty
    temperature: float
    min_confidence: float
    network: Network | None = None
    whole_frame: bool = False
    second_look_below: float = 0.0  # a less confident answer is averaged with those for four more views
    fingerprint: str = ""  # of the bundle that it came from: the start of the file's SHA-256

    def grade_items(self, items: Sequence[Item]) -> list[Verdict]:
        verdicts = self.grade([item.cut_out() for item in items])
        return [
            replace(verdict, reason=Reason.CUT_OFF) if item.is_cut_off else verdict
            for item, verdict in zip(items, verdicts, strict=True)
        ]

    def grade(self, cutouts: Sequence[Cutout]) -> list[Verdict]:
        if not cutouts:
            return []
        features = self.describe(cutouts)
        confidences = self.confidences(features)
        doubtful = np.flatnonzero(confidences.max(axis=1) < self.second_look_below)
        if doubtful.size:
            views = [view for index in doubtful.tolist() for view in other_views(cutouts[index])]
            further = self.confidences(self.describe(views)).reshape(len(doubtful), -1, confidences.shape[1])
            confidences[doubtful] = (confidences[doubtful] + further.sum(axis=1)) / (1 + further.shape[1])
        return self.judge(features, confidences)

    def describe(self, cutouts: Sequence[Cutout]) -> Array:
        return describe(cutouts, self.descriptors, self.network)

    def confidences(self, features: Array) -> Array:
        return calibrate(self.head.probabilities(features), self.temperature)

    def judge(self, features: Array, confidences: Array) -> list[Verdict]:
        guesses = confidences[:, : len(self.classes)].argmax(axis=1)
        is_novel = self.novelty.is_novel(features, guesses)
        verdicts = []
        for row, guess, novel in zip(confidences, guesses, is_novel, strict=True):
            reason = None
            if (refusal := row.argmax() - len(self.classes)) >= 0:
                reason = self.refusals[refusal]
            elif novel:
                reason = Reason.UNKNOWN
            elif not row[guess] >= self.min_confidence:
                reason = Reason.UNSURE
            verdicts.append(Verdict(self.classes[guess], float(row[guess]), reason))
        return verdicts


def calibrate(probabilities: Array, temperature: float) -> Array:
    """Sharpen or soften a head's probabilities. The floor keeps a class with no votes possible."""
    return softmax(np.log(probabilities + 1e-4) / temperature)
