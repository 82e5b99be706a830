import shutil

import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from scipy.signal import correlate

from teasort.errors import TeasortError
from teasort.recognition.bundle import load_bundle
from teasort.vision.cutout import whole_frame
from teasort.vision.descriptors.embedding import Network
from teasort_trainer.networks.fetch import DEFAULT_NETWORK, load_network, read_weights
from teasort_trainer.networks.graph import Graph
from teasort_trainer.networks.mobilenet import ARCHITECTURES, MobileNet
from teasort_trainer.training import FitOptions, train

RNG = np.random.default_rng(0)
KERNEL, BIAS = RNG.normal(size=(16, 3, 3, 3)), RNG.normal(size=16)


def tiny_network():
    graph = Graph(32)
    return graph.to_bytes(graph.convolve(graph.input, KERNEL, BIAS, stride=2, activation="relu"))


def test_a_network_gets_rgb_in_its_range_and_pads_as_pytorch_does():
    cutout = whole_frame(RNG.integers(0, 255, (32, 32, 3), np.uint8).repeat(4, 0).repeat(4, 1))
    padded = np.pad(cutout.picture[::4, ::4, ::-1].transpose(2, 0, 1) / 127.5 - 1, ((0, 0), (1, 1), (1, 1)))
    maps = [
        correlate(padded, kernel, "valid")[0, ::2, ::2] + bias
        for kernel, bias in zip(KERNEL, BIAS, strict=True)
    ]
    features = Network("tiny", tiny_network(), (-1, 1)).describe([cutout])[0]
    np.testing.assert_allclose(features, np.maximum(maps, 0).mean(axis=(1, 2)), atol=1e-4)


def test_the_converted_mobilenet_gives_what_timm_gives(network):
    architecture, weights = read_weights(DEFAULT_NETWORK)
    net = MobileNet(weights, ARCHITECTURES[architecture], 128)
    y, x = np.indices((128, 128))
    cutout = whole_frame(np.dstack([2 * x, 2 * y, (x * y) % 256]).astype(np.uint8))
    features = Network(architecture, net.graph.to_bytes(net.graph.mean(net.outputs[-1]))).describe([cutout])[
        0
    ]
    # The mean of the last block's first channels, from timm on PyTorch 2.13.
    np.testing.assert_allclose(features[:4], [5.2763, 1.2905, 3.7894, 0.4788], atol=1e-3)


def test_a_network_can_come_from_a_folder(network, tmp_path):
    with pytest.raises(TeasortError, match=r"needs a timm model's config\.json"):
        load_network(str(tmp_path))
    for name in ("config.json", "model.safetensors"):
        shutil.copy(hf_hub_download(DEFAULT_NETWORK, name, local_files_only=True), tmp_path / name)
    assert load_network(str(tmp_path)) == network


def test_a_users_own_tflite_goes_into_the_bundle(practice, tmp_path):
    (path := tmp_path / "own.tflite").write_bytes(tiny_network())
    train(practice, tmp_path / "m.model", FitOptions("linear", network=str(path)))
    assert load_bundle(tmp_path / "m.model").model.network == Network("own.tflite", tiny_network(), (0, 1))
    path.write_text("no network")
    with pytest.raises(TeasortError, match=r"own\.tflite: not a \.tflite network"):
        load_network(str(path))
