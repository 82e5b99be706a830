"""Score a model on labelled photos, through the code that runs on the device."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from teasort.errors import TeasortError
from teasort.parallel import map_in_parallel
from teasort.photos.classes import FOREIGN
from teasort.recognition.model import Model, Verdict
from teasort.vision.finder import FindingError
from teasort_trainer.sources import Source

_SOURCES_PER_JOB = 48


@dataclass(frozen=True)
class Evaluation:
    answers: list[tuple[str, Verdict | None]]  # true label and verdict; None if no item was found
    unreadable: list[str]

    def summary(self) -> dict[str, Any]:
        """A photo in which nothing was found counts as one item that was missed."""
        known = [(label, verdict) for label, verdict in self.answers if label != FOREIGN]
        accepted = [(label, v) for label, v in self.answers if v and v.grade is not None]
        confusion: dict[str, Counter[str]] = {label: Counter() for label, _ in self.answers}
        for label, verdict in self.answers:
            if verdict:
                confusion[label][verdict.best_guess] += 1
        return {
            "items": len(known),
            "accuracy": _share(
                sum(v is not None and v.best_guess == label for label, v in known), len(known)
            ),
            "accepted": _share(sum(label != FOREIGN for label, _ in accepted), len(known)),
            "purity": _share(sum(v.grade == label for label, v in accepted), len(accepted)),
            "not_found": sum(verdict is None for _, verdict in self.answers),
            "refused": Counter(v.reason for _, v in self.answers if v and v.reason),
            "confusion": confusion,
        }


def evaluate_model(model: Model, sources: Sequence[Source]) -> Evaluation:
    if strangers := sorted({source.label for source in sources} - {*model.classes, FOREIGN}):
        raise TeasortError(
            f"the model has no class {strangers[0]!r}; it has {', '.join(model.classes)}. "
            f"Rename that folder, or call it {FOREIGN} if its items should be refused"
        )
    jobs = [sources[start : start + _SOURCES_PER_JOB] for start in range(0, len(sources), _SOURCES_PER_JOB)]
    parts = list(map_in_parallel(partial(_evaluate, model), jobs, "Grading photos"))
    return Evaluation(
        [a for part in parts for a in part.answers], [m for part in parts for m in part.unreadable]
    )


def _evaluate(model: Model, sources: Sequence[Source]) -> Evaluation:
    evaluation = Evaluation([], [])
    for source in sources:
        try:
            verdicts = model.grade_items(source.items(model.whole_frame))
            evaluation.answers.extend((source.label, verdict) for verdict in verdicts)
        except FindingError:
            evaluation.answers.append((source.label, None))
        except TeasortError as error:
            evaluation.unreadable.append(str(error))
    return evaluation


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
