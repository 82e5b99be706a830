"""The models that `fit` tries: descriptors and a head, within a budget of time for each item."""

from typing import NamedTuple

from teasort.errors import TeasortError
from teasort.vision.descriptors import DESCRIPTORS, EMBEDDING
from teasort_trainer.heads import FITTERS

DEFAULT_BUDGET_US = 500

_WITH_NETWORK = (
    (EMBEDDING,),
    (EMBEDDING, "texture"),
    (EMBEDDING, "silhouette"),
    (EMBEDDING, "shape", "texture"),
)
_NUMPY_ONLY = (("shape", "texture"), ("silhouette",), ("colour-edge", "texture"))
_AUTO_HEADS = ("linear", "kernel")
_AUTO_HEADS_WITHOUT_NETWORK = (*_AUTO_HEADS, "dictionary", "forest")


class Candidate(NamedTuple):
    descriptors: tuple[str, ...]
    head: str

    @property
    def cost_us(self) -> int:
        return sum(DESCRIPTORS[name].cost_us for name in self.descriptors) + FITTERS[self.head].cost_us

    def __str__(self) -> str:
        return f"{self.head} on {' + '.join(self.descriptors)}"


def parse_descriptors(text: str | None) -> tuple[str, ...]:
    names = tuple(dict.fromkeys((text or "").replace(",", " ").replace("+", " ").split()))
    if unknown := [name for name in names if name not in DESCRIPTORS]:
        raise TeasortError(f"--features: no descriptor {unknown[0]!r}; use {', '.join(DESCRIPTORS)}")
    return names


def list_candidates(
    method: str, descriptors: tuple[str, ...], has_network: bool, whole_frame: bool, budget_us: float
) -> list[Candidate]:
    if method != "auto" and method not in FITTERS:
        raise TeasortError(f"--method: no method {method!r}; use auto, {', '.join(FITTERS)}")
    if descriptors:
        sets = [descriptors]
    else:
        sets = [*(_WITH_NETWORK if has_network else ()), *_NUMPY_ONLY]
        sets = [names for names in sets if not (whole_frame and "silhouette" in names)]
    if method != "auto":
        heads: tuple[str, ...] = (method,)
    else:
        heads = _AUTO_HEADS if has_network and not descriptors else _AUTO_HEADS_WITHOUT_NETWORK
    candidates = [Candidate(names, head) for names in sets for head in heads]
    if descriptors or not has_network:
        return candidates
    cheapest_us = min(candidate.cost_us for candidate in candidates)
    return [candidate for candidate in candidates if candidate.cost_us <= max(budget_us, cheapest_us)]
