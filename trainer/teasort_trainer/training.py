"""`teasort-train fit`: from a folder of photos to a bundle and its report."""

from dataclasses import dataclass, replace
from pathlib import Path

from teasort.errors import TeasortError
from teasort.recognition.bundle import TRAINED_ON, require_replaceable, save_bundle
from teasort.terminal import complain
from teasort.vision.descriptors import EMBEDDING
from teasort.vision.descriptors.embedding import Network
from teasort_trainer.candidates import DEFAULT_BUDGET_US, list_candidates, parse_descriptors
from teasort_trainer.dataset import prepare_dataset
from teasort_trainer.examples import Recipe
from teasort_trainer.fitting import Fitted, fit_model
from teasort_trainer.leaks import background_warning
from teasort_trainer.networks.fetch import DEFAULT_NETWORK, UnavailableError, load_network
from teasort_trainer.reports.fit_report import write_fit_report
from teasort_trainer.sources import photo_files

NO_NETWORK = "none"


@dataclass(frozen=True)
class FitOptions:
    method: str = "auto"
    features: str | None = None
    network: str | None = None
    network_range: tuple[float, float] = (0, 1)
    whole_frame: bool = False
    budget_us: float = DEFAULT_BUDGET_US
    min_confidence: float | None = None
    seed: int = 0


def train(folder: Path, output: Path, options: FitOptions) -> Fitted:
    require_replaceable(output)
    descriptors, sources = parse_descriptors(options.features), photo_files(folder)
    # The forest is the method for a machine without LiteRT, so it takes a network only when asked.
    is_numpy_only = options.method == "forest" and not options.network and not descriptors
    network = None if is_numpy_only else choose_network(options.network, descriptors, options.network_range)
    if network and options.network and not descriptors and options.network.lower().endswith(".tflite"):
        descriptors = (EMBEDDING,)
    candidates = list_candidates(
        options.method, descriptors, network is not None, options.whole_frame, options.budget_us
    )
    names = tuple(dict.fromkeys(name for candidate in candidates for name in candidate.descriptors))
    recipe = Recipe(names, network, options.whole_frame, options.seed)
    dataset = prepare_dataset(sources, recipe)
    if leak := background_warning(dataset, options.whole_frame):
        dataset.warnings.append(leak)
    for message in dataset.examples.skipped:
        complain(f"Skipped {message}")
    for message in dataset.warnings:
        complain(f"Warning: {message}.")
    fitted = fit_model(dataset, recipe, candidates, options.budget_us)
    if options.min_confidence is not None:
        fitted = replace(fitted, model=replace(fitted.model, min_confidence=options.min_confidence))
    photos = sorted(fitted.dataset.examples.photo_digests())
    save_bundle(output, fitted.model, fitted.scores() | {TRAINED_ON: photos}, fitted.test_cutouts)
    write_fit_report(report_path(output), fitted, output)
    return fitted


def report_path(model: Path) -> Path:
    return model.with_name(f"{model.name.removesuffix('.model')}.report.html")


def choose_network(
    source: str | None, descriptors: tuple[str, ...], input_range: tuple[float, float] = (0, 1)
) -> Network | None:
    """The network to use, if any. Only one that the user did not ask for may be done without."""
    if descriptors and EMBEDDING not in descriptors:
        return None
    if source == NO_NETWORK:
        if descriptors:
            raise TeasortError("the embedding descriptor needs a network; leave out --network none")
        return None
    try:
        return load_network(source or DEFAULT_NETWORK, input_range)
    except UnavailableError as error:
        if source or descriptors:
            raise
        complain(f"No pretrained network: {error}. Going on with numpy-only descriptors.")
        return None
