"""Score a model on labelled photos, through the code that runs on the device."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from teasort.errors import TeasortError
from teasort.parallel import map_in_parallel
from teasort.photos.classes import FOREIGN, TOUCHING
from teasort.recognition.model import Model, Verdict
from teasort.terminal import print_table
from teasort.vision.finder import FindingError
from teasort_trainer.scores import interval
from teasort_trainer.sources import Source

_TO_REFUSE = (FOREIGN, TOUCHING)


class Answer(NamedTuple):
    photo: int
    label: str
    verdict: Verdict | None  # None if nothing was found in the photo, which counts as one miss

    @property
    def guess(self) -> str | None:
        return self.verdict.best_guess if self.verdict else None

    @property
    def grade(self) -> str | None:
        return self.verdict.grade if self.verdict else None


@dataclass
class Evaluation:
    answers: list[Answer] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    unreadable: int = 0
    left_out: int = 0
    digests: list[str] = field(default_factory=list)

    def summary(self) -> dict[str, Any]:
        known = [answer for answer in self.answers if answer.label not in _TO_REFUSE]
        strangers = [answer for answer in self.answers if answer.label in _TO_REFUSE and answer.verdict]
        is_right = [answer.guess == answer.label for answer in known]
        confusion = {answer.label: Counter[str]() for answer in known}
        for answer in known:
            confusion[answer.label][answer.guess or "_not_found"] += 1
        return {
            "items": len(known),
            "left_out": self.left_out,
            "accuracy": _share(is_right),
            "accuracy_interval": interval(np.array(is_right), np.array([a.photo for a in known]))
            if known
            else None,
            "accepted": _share([answer.grade is not None for answer in known]),
            "purity": _share([answer.grade == answer.label for answer in self.answers if answer.grade]),
            "foreign_refused": _share([answer.grade is None for answer in strangers]),
            "reasons": Counter(a.verdict.reason for a in known if a.verdict and a.verdict.reason),
            "confusion": confusion,
        }


def evaluate_model(model: Model, sources: Sequence[Source]) -> Evaluation:
    if strangers := sorted({source.label for source in sources} - {*model.classes, *_TO_REFUSE}):
        raise TeasortError(
            f"the model has no class {strangers[0]!r}; it has {', '.join(model.classes)}. "
            f"Rename that folder, or call it {FOREIGN} if its items should be refused"
        )
    evaluation = Evaluation()
    for photo, result in enumerate(map_in_parallel(partial(_grade, model), sources, "Grading photos")):
        label = sources[photo].label
        if isinstance(result, tuple):
            verdicts, digest, left_out = result
            evaluation.answers += [Answer(photo, label, verdict) for verdict in verdicts]
            evaluation.digests.append(digest)
            evaluation.left_out += left_out
            continue
        evaluation.faults.append(str(result))
        if isinstance(result, FindingError):
            evaluation.answers.append(Answer(photo, label, None))
        else:
            evaluation.unreadable += 1
    return evaluation


def print_summary(summary: dict[str, Any]) -> None:
    rows = []
    for label, guesses in summary["confusion"].items():
        others = ", ".join([f"{count} {name}" for name, count in guesses.most_common() if name != label][:3])
        rows.append((label, guesses.total(), f"{guesses[label] / guesses.total():.1%}", others))
    if rows:
        print_table(("Class", "Items", "Right", "Taken for"), rows)
        low, high = summary["accuracy_interval"]
        print(
            f"Best guess: {summary['accuracy']:.1%} of {summary['items']} items right "
            f"(95% interval {low:.1%} to {high:.1%})."
        )
        print(
            f"With refusal: {summary['accepted']:.1%} of them accepted. "
            f"Of all that got a grade, {summary['purity'] or 0:.1%} are right."
        )
    if summary["left_out"]:
        print(f"Not scored: {summary['left_out']} crumbs and cut-off items.")
    if summary["foreign_refused"] is not None:
        print(f"Of the items to refuse, {summary['foreign_refused']:.1%} were refused.")


def _grade(model: Model, source: Source) -> tuple[list[Verdict], str, int] | TeasortError:
    try:
        sight = source.look(model.whole_frame)
        return model.grade_items(sight.items), sight.digest, sight.left_out
    except TeasortError as error:
        return error


def _share(flags: Sequence[bool]) -> float | None:
    return sum(flags) / len(flags) if flags else None
