"""A slow-motion film of a trial: the belt from the camera to the last gate, with boxes and jets."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from teasort.arrays import Picture
from teasort.config.settings import Config
from teasort.errors import TeasortError
from teasort.files import replacing
from teasort.line.ledger import ItemRecord
from teasort.photos.palette import grade_colour
from teasort.simulation.drawing import Sprite
from teasort.simulation.feed import feed_items
from teasort.simulation.lighting import Decal, Shadow, with_shadow
from teasort.simulation.scoring import Trial
from teasort.vision.geometry import rescale

_SIZE_PX = (1440, 640)
_BELT_TOP_PX = 64
_FRAMES_PER_S = 30
_SLOW_MOTION = 8
_FILMED_S = (0.4, 2.2)
_FADE_S = 0.025
_INK, _PAGE, _BELT, _VIEW = (40, 40, 40), (250, 250, 250), (232, 232, 232), (245, 240, 228)


@dataclass(frozen=True)
class _Actor:
    item: int
    decal: Decal
    record: ItemRecord | None


class _Stage:
    """The belt runs from left to right."""

    def __init__(self, config: Config, trial: Trial, classes: tuple[str, ...]) -> None:
        self.trial, self.classes = trial, classes
        self.view_mm = config.view().length_mm
        length_mm = self.view_mm + max(valve.distance_mm for valve in trial.layout.valves) + 110
        self.px_per_mm = min(
            _SIZE_PX[0] / length_mm, (_SIZE_PX[1] - _BELT_TOP_PX - 44) / trial.layout.width_mm
        )
        self.bottom_px = self.point(0, trial.layout.width_mm)[1]
        self.scenery = self._paint_scenery()

    def point(self, past_view_mm: float, across_mm: float) -> tuple[int, int]:
        return round((self.view_mm + past_view_mm) * self.px_per_mm), round(
            _BELT_TOP_PX + across_mm * self.px_per_mm
        )

    def _paint_scenery(self) -> Picture:
        layout, picture = self.trial.layout, np.full((*_SIZE_PX[::-1], 3), _PAGE, np.uint8)
        picture[_BELT_TOP_PX : self.bottom_px] = _BELT
        picture[_BELT_TOP_PX : self.bottom_px, : self.point(0, 0)[0]] = _VIEW
        for channel in range(1, layout.channels):
            picture[self.point(0, layout.edges_mm(channel)[0])[1]] = 205
        _write(
            picture, f"teasort: a simulated belt, {_SLOW_MOTION} times slower than life", (12, 24), _INK, 0.6
        )
        _write(picture, "camera", (12, _BELT_TOP_PX - 10), _INK, 0.55)
        return picture

    def draw(self, actors: list[_Actor], at_s: float) -> Picture:
        trial, picture = self.trial, self.scenery.copy()
        for valve in trial.layout.valves:
            openings_s, colour = trial.landing.open_s[valve.pin], grade_colour(valve.grade, self.classes)
            is_open = ((openings_s[:, 0] <= at_s) & (at_s <= openings_s[:, 1] + 0.004)).any()
            left_mm, right_mm = trial.layout.edges_mm(valve.channel)
            corners = [
                self.point(valve.distance_mm + side * valve.reach_mm / 2, mm)
                for side, mm in ((-1, left_mm + 2), (1, right_mm - 2))
            ]
            cv2.rectangle(picture, *corners, colour, cv2.FILLED if is_open else 1)
            if valve.channel == 0:
                count = sum(
                    b == valve.grade and s <= at_s
                    for b, s in zip(trial.landing.bins, trial.landing.moved_s, strict=True)
                )
                _write(picture, f"{valve.grade} gates", (corners[0][0] - 45, _BELT_TOP_PX - 10), colour, 0.55)
                _write(
                    picture, f"{count} in the bin", (corners[0][0] - 45, self.bottom_px + 26), colour, 0.55
                )
        for actor in actors:
            self._draw_item(picture, actor, at_s)
        return picture

    def _draw_item(self, picture: Picture, actor: _Actor, at_s: float) -> None:
        trial, record = self.trial, actor.record
        blown_s = at_s - trial.landing.moved_s[actor.item]
        footprint, position_mm = trial.placed[actor.item].footprint, trial.motion.position_mm(at_s)
        if blown_s > _FADE_S:
            return
        under = picture.copy() if blown_s > 0 else None
        actor.decal.lay(picture, *self.point(position_mm - footprint.tail_mm, footprint.left_mm))
        if record and record.seen_s <= at_s:
            travelled_mm, seen = position_mm - trial.motion.position_mm(record.seen_s), record.in_view
            x, y = self.point(travelled_mm - seen.tail_mm - 1, seen.left_mm - 1)
            colour = grade_colour(record.verdict.grade, self.classes)
            cv2.rectangle(
                picture, (x, y), self.point(travelled_mm - seen.lead_mm + 1, seen.right_mm + 1), colour, 2
            )
            _write(picture, record.verdict.reason or record.verdict.best_guess, (x, y - 5), colour, 0.42)
        if under is not None:
            cv2.addWeighted(under, blown_s / _FADE_S, picture, 1 - blown_s / _FADE_S, 0, picture)


def write_clip(path: Path, config: Config, trial: Trial, classes: tuple[str, ...]) -> None:
    stage = _Stage(config, trial, classes)
    records = dict(zip(trial.items_seen(), trial.records, strict=True))
    actors = []
    for item, (placed, sprite) in enumerate(feed_items(config)):
        if placed.footprint.lead_mm > trial.motion.position_mm(_FILMED_S[1]) + stage.view_mm:
            break
        layers = rescale(sprite.layers, stage.px_per_mm * config.camera.mm_per_px)
        decal = with_shadow(Sprite.from_layers(cv2.transpose(layers)), Shadow(1 + 1j, 1, (0.2, 0.2, 0.2)))
        actors.append(_Actor(item, decal, records.get(item)))
    with replacing(path) as scratch:
        film = cv2.VideoWriter(
            str(scratch), cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*"mp4v"), _FRAMES_PER_S, _SIZE_PX
        )
        if not film.isOpened():
            raise TeasortError(
                f"{path}: cannot write the clip; give a name that ends in .mp4, in a writable folder"
            )
        for at_s in np.arange(*_FILMED_S, 1 / (_FRAMES_PER_S * _SLOW_MOTION)):
            film.write(stage.draw(actors, at_s))
        film.release()


def _write(picture: Picture, text: str, at_px: tuple[int, int], colour: tuple[int, ...], size: float) -> None:
    cv2.putText(picture, text, at_px, cv2.FONT_HERSHEY_SIMPLEX, size, colour, 1, cv2.LINE_AA)
