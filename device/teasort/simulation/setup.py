"""The line that `simulate` runs: a configuration, with the command's options laid over it."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from teasort.config.checks import check_view
from teasort.config.reading import check_line, read_settings, refuse, require_belt
from teasort.config.settings import AnyConfig, Config
from teasort.errors import TeasortError
from teasort.photos.classes import FOREIGN
from teasort.recognition.bundle import Bundle, load_bundle
from teasort.simulation.script import script_motion
from teasort.simulation.supplies import labels_of

REFERENCE_LINE = Path(__file__).with_name("reference_line.toml")
DEFAULT_SECONDS = 20


def simulated_line(
    path: Path | None = None,
    model: Path | None = None,
    rate: float | None = None,
    own_model: Callable[[AnyConfig], Bundle] = lambda line: load_bundle(line.model),
    **simulation: Any,
) -> tuple[Config, Bundle]:
    """`simulation` holds keys of [simulation]; None leaves one as the file has it."""
    settings = read_settings(path or REFERENCE_LINE)
    if path is None:
        grades = sorted(load_bundle(model).model.classes)
        settings["gate"] = [
            gate | {"grade": grade} for gate, grade in zip(settings["gate"], grades, strict=False)
        ]
    config, bundle = check_line(
        settings, path or REFERENCE_LINE, lambda line: load_bundle(model) if model else own_model(line)
    )
    config = require_belt(config, path or REFERENCE_LINE, "simulate")
    refuse(path or REFERENCE_LINE, check_view(config, config.view().frame_px))
    chosen = {"seconds": config.simulation.seconds or DEFAULT_SECONDS}
    chosen |= {key: value for key, value in simulation.items() if value is not None}
    config = config.but(
        simulation=chosen,
        belt={"items_per_s": rate or config.belt.items_per_s},
        encoder=config.encoder and {"source": "simulated"},
    )
    _require_shared_classes(config, bundle)
    if script_motion(config).speed_mm_s(math.inf) == 0:
        raise TeasortError(
            f"{path}: the last simulation.event leaves the belt stopped, so the run would not end"
        )
    return config, bundle


def _require_shared_classes(config: Config, bundle: Bundle) -> None:
    folder = config.simulation.items
    if not {*labels_of(folder)} - {FOREIGN} & {*bundle.model.classes}:
        raise TeasortError(
            f"the model knows none of the classes in {folder or 'the rendered feed'}; "
            "pass --items with a folder of its classes, or --model with a model of these"
        )
