"""The usual choice: frozen MobileNetV2 at 224 px on LiteRT, with a logistic head."""

from functools import cache

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from teasort.vision.cutout import Cutout
from teasort.vision.descriptors.embedding import Network
from teasort_trainer.networks.fetch import read_weights
from teasort_trainer.networks.mobilenet import ARCHITECTURES, MobileNet


@cache
def mobilenet_v2() -> Network:
    architecture, weights = read_weights("timm/mobilenetv2_100.ra_in1k")
    net = MobileNet(weights, ARCHITECTURES[architecture], 224)
    features = net.graph.mean(net.layer(net.outputs[-1], "conv_head", "bn2", 1, "relu6"))
    return Network(architecture, net.graph.to_bytes(features))


class UsualModel:
    """The head is run in numpy, so that scikit-learn's overhead does not count against it."""

    def __init__(self, cutouts: list[Cutout], labels: list[str]) -> None:
        features = mobilenet_v2().describe(cutouts)
        scaler = StandardScaler().fit(features)
        head = LogisticRegression(max_iter=1000).fit(scaler.transform(features), labels)
        self._classes = head.classes_
        self._weights = (head.coef_ / scaler.scale_).T.astype(np.float32)
        self._bias = head.intercept_ - scaler.mean_ @ self._weights

    def guess(self, cutout: Cutout) -> str:
        return self._classes[(mobilenet_v2().describe([cutout]) @ self._weights + self._bias).argmax()]
