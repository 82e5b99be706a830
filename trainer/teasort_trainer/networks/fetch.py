"""Get the feature network: by name from Hugging Face, from a folder, or as the user's own .tflite."""

import json
import logging
from pathlib import Path

import numpy as np

from teasort.arrays import Array
from teasort.errors import TeasortError
from teasort.vision.cutout import SIDE_PX, whole_frame
from teasort.vision.descriptors.embedding import MOST_FEATURES, Network, interpreter_class

DEFAULT_NETWORK = "timm/mobilenetv3_small_100.lamb_in1k"

_FILES = ("config.json", "model.safetensors")
_STAGES = 4  # later ones know about ImageNet's classes more than about surfaces
_HUB_WAIT_S = 8


class UnavailableError(TeasortError):
    """The network cannot be had here and now, through no mistake of the user's."""


def load_network(source: str, input_range: tuple[float, float] = (0, 1)) -> Network:
    """`input_range` is that of a user's own .tflite."""
    try:
        interpreter_class()
    except TeasortError as error:
        raise UnavailableError(str(error)) from None
    if source.lower().endswith(".tflite"):
        return _own_network(Path(source), input_range)
    from teasort_trainer.networks.mobilenet import ARCHITECTURES, MobileNet

    architecture, weights = read_weights(source)
    if architecture not in ARCHITECTURES:
        raise TeasortError(
            f"{source}: cannot convert a {architecture}; use a .tflite file or {', '.join(ARCHITECTURES)}"
        )
    try:
        net = MobileNet(weights, ARCHITECTURES[architecture], SIDE_PX, _STAGES)
    except KeyError as error:
        raise TeasortError(
            f"{source}: these are not the weights of a {architecture}: {error} is missing"
        ) from None
    features = net.graph.join([net.graph.mean(x) for x in (*net.outputs, net.stem, *net.expansions)])
    return Network(architecture, net.graph.to_bytes(features))


def read_weights(source: str) -> tuple[str, dict[str, Array]]:
    """The architecture and the weights of a timm model."""
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    config, weights = (
        Path(source, name) if Path(source).is_dir() else _download(source, name) for name in _FILES
    )
    try:
        return json.loads(config.read_bytes())["architecture"], load_file(weights)
    except (OSError, ValueError, KeyError, SafetensorError) as error:
        raise TeasortError(f"{source}: needs a timm model's {' and '.join(_FILES)}: {error}") from None


def _download(repository: str, name: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import HFValidationError

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        # A copy on disk wins, so that the same seed gives the same model next month.
        cached = try_to_load_from_cache(repository, name)
        return Path(
            cached if isinstance(cached, str) else hf_hub_download(repository, name, etag_timeout=_HUB_WAIT_S)
        )
    except HFValidationError:
        raise TeasortError(f"{repository}: not a folder, a .tflite file or a name on Hugging Face") from None
    except Exception as error:  # the client passes on whatever its HTTP library raises
        raise UnavailableError(
            f"cannot fetch {repository} from Hugging Face ({type(error).__name__})"
        ) from None


def _own_network(path: Path, input_range: tuple[float, float]) -> Network:
    try:
        network = Network(path.name, path.read_bytes(), input_range)
    except OSError as error:
        raise TeasortError(f"{path}: cannot open this network: {error.strerror}") from None
    features = network.describe([whole_frame(np.zeros((8, 8, 3), np.uint8))]).size
    if features > MOST_FEATURES:
        raise TeasortError(f"{path}: gives {features} features, and the limit is {MOST_FEATURES}")
    return network
