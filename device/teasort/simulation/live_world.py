"""The simulated belt in real time: a camera, rendered in a process of its own, and an encoder."""

import multiprocessing
import os
import signal
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, Self

import numpy as np

from teasort.arrays import Array
from teasort.config.settings import Config
from teasort.errors import TeasortError
from teasort.hardware.cameras import CameraError, DropCounter, Pace
from teasort.hardware.gate_loop import InputOpener
from teasort.line.lookout import Frame
from teasort.simulation.belt import DELIVERY_S, SimulatedBelt
from teasort.simulation.feed import Placed
from teasort.simulation.motion import SimulatedEncoder
from teasort.simulation.script import camera_at, lamp_at, script_motion

_BUFFERS = 6


class LiveWorld:
    """It is its own camera, which lends out shared buffers and drops frames when none is free.

    The belt starts when the first frame is asked for, and runs on while the camera is closed.
    """

    readout_s = 0.0

    def __init__(self, config: Config) -> None:
        self.size_px = (config.camera.width_px, config.camera.height_px)
        self.dropped_frames = 0
        self.has_ended = False
        self._config = config
        self._drops = DropCounter(config.camera.rate_hz)
        self._lent: int | None = None
        self._is_started = False
        context = multiprocessing.get_context("spawn")
        self._start_s = context.RawValue("d", 0)
        memory = context.RawArray("B", _BUFFERS * self.size_px[0] * self.size_px[1] * 3)
        self._buffers = _as_frames(memory, config)
        self._link, far_end = context.Pipe()
        arguments = (config, memory, self._start_s, far_end)
        self._process = context.Process(target=_render, args=arguments, name="teasort-belt", daemon=True)
        self._process.start()
        far_end.close()

    def __enter__(self) -> Self:
        try:
            self._receive()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self._link.close()
        self._process.kill()
        self._process.join()

    def encoder(self) -> InputOpener | None:
        encoder = self._config.encoder
        return (
            SimulatedEncoder(script_motion(self._config), encoder.mm_per_pulse, self._start_s).open
            if encoder
            else None
        )

    def truth(self) -> tuple[float, list[Placed]]:
        """For the scorer, after the last frame: when the belt started, and what was on it."""
        return self._start_s.value, self._receive()

    def open_camera(self) -> Self:
        self._require_camera()
        self.dropped_frames, self._drops = 0, DropCounter(self._config.camera.rate_hz)
        return self

    def next_frame(self, timeout_s: float) -> Frame | None:
        self._require_camera()
        if not self._is_started:
            self._link.send("start")
            self._is_started = True
        if not self._link.poll(timeout_s):
            return None
        while True:
            if self._lent is not None:
                with suppress(ConnectionError):  # `_receive` reports the loss
                    self._link.send(self._lent)
            buffer, exposed_s, self.has_ended = self._receive()
            self._lent = buffer
            if self.has_ended or not self._link.poll():
                break
        self.dropped_frames += self._drops.missed_before(exposed_s)
        return Frame(exposed_s, lambda: self._buffers[buffer])

    def close(self) -> None:
        """The camera closes, and the world goes on."""

    def _require_camera(self) -> None:
        if (
            self._start_s.value
            and camera_at(self._config, time.monotonic() - self._start_s.value) == "absent"
        ):
            raise CameraError("the simulated camera is absent")

    def _receive(self) -> Any:
        try:
            message = self._link.recv()
        except (EOFError, ConnectionError):
            raise TeasortError("the simulated belt's process died") from None
        if isinstance(message, TeasortError):
            raise message
        return message


def _as_frames(memory: Any, config: Config) -> Array:
    return np.frombuffer(memory, np.uint8).reshape(
        _BUFFERS, config.camera.height_px, config.camera.width_px, 3
    )


def _render(config: Config, memory: Any, start_s: Any, link: Connection) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)  # it ends when its link does
    if hasattr(os, "nice"):
        os.nice(2)  # a real camera takes no CPU from the sorter
    with suppress(EOFError, ConnectionError):
        try:
            _stream(config, _as_frames(memory, config), start_s, link)
        except TeasortError as error:
            link.send(error)
        while True:
            link.recv()


def _stream(config: Config, buffers: Array, start_s: Any, link: Connection) -> None:
    belt, motion = SimulatedBelt(config), script_motion(config)
    pace, free, is_last = Pace(config.camera.rate_hz), list(range(_BUFFERS)), False
    link.send("ready")
    link.recv()
    while not is_last:
        if (due_s := pace.wait(1)) is None:
            continue
        # Each frame shows a moment that is one delivery in the past.
        exposed_s, age_s = due_s - DELIVERY_S, pace.index / config.camera.rate_hz
        start_s.value = exposed_s - age_s
        while link.poll():
            free.append(link.recv())
        belt.advance(position_mm := motion.position_mm(age_s))
        if free and camera_at(config, age_s) == "working":
            buffers[buffer := free.pop()] = belt.frame(position_mm, lamp_at(config, age_s))
            is_last = belt.is_empty_from(position_mm)
            link.send((buffer, exposed_s, is_last))
    link.send(belt.placed)
