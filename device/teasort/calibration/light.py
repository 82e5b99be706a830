"""Set a camera's exposure, white and focus by trying values and looking at the result."""

from typing import Any

import cv2
import numpy as np

from teasort.arrays import Array, Picture
from teasort.calibration.bench import Bench
from teasort.calibration.operator import RefusedError
from teasort.config.checks import LONGEST_SMEAR_MM
from teasort.config.settings import Config

WHITE_LEVEL = 220  # leaves room for a lamp that flickers, or a wet belt

_TRIES = 16  # a gamma curve lets each try close only half of the gap
_CLOSE_ENOUGH = 0.025
_CLIPPED_LEVEL = 250
_MOST_GAIN = 16
_SETTLING_S = 0.15
_SMEAR_SHARE = 0.7  # of the limit, so that the belt can still be sped up
_DIOPTRES = (0.5, 10)


def snapshot(bench: Bench, config: Config) -> Picture:
    with bench.film(config) as film:
        shot = first = next(film.shots)
        while shot.exposed_s < first.exposed_s + _SETTLING_S and (later := next(film.shots, None)):
            shot = later
        return shot.picture.copy()


def lock_light(bench: Bench, config: Config) -> dict[str, Any]:
    """The camera's keys that make the middle of the picture a neutral WHITE_LEVEL."""
    camera, has_gains = config.camera, config.camera.source != "usb"
    light_us = (camera.exposure_us or 1000) * (camera.gain if has_gains else 1)
    red_blue = np.array(camera.colour_gains or (2.0, 1.8))
    for _ in range(_TRIES):
        keys = _split(light_us, config) | ({"colour_gains": red_blue.round(2).tolist()} if has_gains else {})
        blue, green, red = levels = (
            np.median(_middle(snapshot(bench, config.but(camera=keys)), 0.2), axis=(0, 1)) + 0.5
        )
        if levels.max() >= _CLIPPED_LEVEL:
            light_us /= 2
            continue
        level = green if has_gains else levels.max()
        casts = green / np.array([red, blue]) if has_gains and green > WHITE_LEVEL / 4 else np.ones(2)
        if max(abs(WHITE_LEVEL / level - 1), *np.abs(casts - 1)) < _CLOSE_ENOUGH:
            return keys
        light_us *= min(WHITE_LEVEL / level, 3)
        red_blue = np.clip(red_blue * casts, 0.1, 32)
    if levels.max() >= _CLIPPED_LEVEL:
        raise RefusedError(
            "the picture is too bright at any exposure; dim the lamp, or close the lens's iris"
        )
    raise RefusedError(
        f"the background reads red {red:.0f}, green {green:.0f}, blue {blue:.0f}, and will not come to {WHITE_LEVEL}; "
        "check that the lamp is on, bright and steady, and that the lens is uncovered"
    )


def without_smear(config: Config) -> dict[str, Any]:
    """The same brightness, with an exposure that suits the belt's speed."""
    light_us = (config.camera.exposure_us or 0) * (1 if config.camera.source == "usb" else config.camera.gain)
    keys = _split(light_us, config)
    if keys["exposure_us"] * keys.get("gain", 1) < 0.85 * light_us:
        raise RefusedError(
            f"at {config.belt.speed_mm_s:.0f} mm/s the picture is dark or smeared; add light, and start again"
        )
    return keys


def _split(light_us: float, config: Config) -> dict[str, Any]:
    """Exposure first, since gain adds noise."""
    longest_us = 1e6 * min(
        _SMEAR_SHARE * LONGEST_SMEAR_MM / config.belt.speed_mm_s, 0.9 / config.camera.rate_hz
    )
    exposure_us = int(np.clip(light_us, 10, longest_us))
    if config.camera.source == "usb":
        return {"exposure_us": exposure_us}
    return {
        "exposure_us": exposure_us,
        "gain": round(float(np.clip(light_us / exposure_us, 1, _MOST_GAIN)), 2),
    }


def best_focus_mm(bench: Bench, config: Config) -> int:
    """Sweeps a focus motor, and then ever more closely around the sharpest place."""

    def sharpness(dioptres: float) -> float:
        picture = snapshot(bench, config.but(camera={"focus_mm": 1000 / dioptres}))
        grey = cv2.GaussianBlur(cv2.cvtColor(_middle(picture, 0.6), cv2.COLOR_BGR2GRAY), (3, 3), 0)
        return sum(cv2.norm(cv2.Sobel(grey, cv2.CV_32F, *axis), cv2.NORM_L2SQR) for axis in ((1, 0), (0, 1)))

    places, step = np.linspace(*_DIOPTRES, 7, retstep=True)
    tried = {place: sharpness(place) for place in places}
    for _ in range(3):
        best, step = max(tried, key=tried.__getitem__), step / 2
        tried |= {place: sharpness(place) for place in (best - step, best + step) if place > 0}
    return round(1000 / max(tried, key=tried.__getitem__))


def _middle(picture: Picture, share: float) -> Array:
    rows, columns = (
        slice(round(side * (1 - share) / 2), round(side * (1 + share) / 2)) for side in picture.shape[:2]
    )
    return picture[rows, columns]
