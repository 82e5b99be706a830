"""The simulated belt as a real-time camera, rendered in a process of its own."""

import multiprocessing
import os
import signal
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import numpy as np

from teasort.arrays import Array
from teasort.errors import TeasortError
from teasort.hardware.cameras import Pace
from teasort.line.sorter import Frame
from teasort.service.config import Config
from teasort.simulation.belt import DELIVERY_S, SimulatedBelt
from teasort.simulation.feed import Placed

_BUFFERS = 6


class SimulatedCamera:
    """Lends out shared buffers, as a real camera does, and drops frames when none is free."""

    def __init__(self, config: Config) -> None:
        self.size_px = (config.camera.width_px, config.camera.height_px)
        self.dropped_frames = 0
        self.has_ended = False
        self._period_s = 1 / config.camera.rate_hz
        self._exposed_s: float | None = None
        self._lent: int | None = None
        self._is_started = False
        context = multiprocessing.get_context("spawn")
        memory = context.RawArray("B", _BUFFERS * self.size_px[0] * self.size_px[1] * 3)
        self._buffers = _as_frames(memory, config)
        self._link, far_end = context.Pipe()
        self._process = context.Process(target=_render, args=(config, memory, far_end), daemon=True)
        self._process.start()
        far_end.close()
        self._receive()

    def next_frame(self, timeout_s: float) -> Frame | None:
        if not self._is_started:
            self._link.send("start")
            self._is_started = True
        if not self._link.poll(timeout_s):
            return None
        before_s = self._exposed_s
        while True:
            if self._lent is not None:
                self._link.send(self._lent)
            buffer, exposed_s, self.has_ended = self._receive()
            self._lent, self._exposed_s = buffer, exposed_s
            if self.has_ended or not self._link.poll():
                break
        if before_s is not None:
            self.dropped_frames += round((exposed_s - before_s) / self._period_s) - 1
        return Frame(exposed_s, lambda: self._buffers[buffer])

    def truth(self) -> tuple[float, list[Placed]]:
        """For the scorer, after the last frame: when the belt started, and what was on it."""
        return self._receive()

    def close(self) -> None:
        self._link.close()
        self._process.kill()
        self._process.join()

    def _receive(self) -> Any:
        try:
            message = self._link.recv()
        except (EOFError, ConnectionError):
            raise TeasortError("the simulated camera's process died") from None
        if isinstance(message, TeasortError):
            raise message
        return message


def _as_frames(memory: Any, config: Config) -> Array:
    return np.frombuffer(memory, np.uint8).reshape(
        _BUFFERS, config.camera.height_px, config.camera.width_px, 3
    )


def _render(config: Config, memory: Any, link: Connection) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)  # it ends when its link does
    if hasattr(os, "nice"):
        os.nice(2)  # a real camera takes no CPU from the sorter
    with suppress(EOFError, ConnectionError):
        try:
            _stream(config, _as_frames(memory, config), link)
        except TeasortError as error:
            link.send(error)
        while True:
            link.recv()


def _stream(config: Config, buffers: Array, link: Connection) -> None:
    belt, pace, free = SimulatedBelt(config), Pace(config.camera.rate_hz), list(range(_BUFFERS))
    link.send("ready")
    link.recv()
    is_last, start_s = False, 0.0
    while not is_last:
        if (exposed_s := pace.wait(1)) is None:
            continue
        start_s = exposed_s - pace.index / config.camera.rate_hz
        while link.poll():
            free.append(link.recv())
        position_mm = (exposed_s - start_s) * config.belt.speed_mm_s
        belt.advance(position_mm)
        if free:
            buffers[buffer := free.pop()] = belt.frame(position_mm)
            is_last = belt.is_empty_from(position_mm)
            # The stamp is moved back in place of a wait, which would hold up the next frame.
            link.send((buffer, exposed_s - DELIVERY_S, is_last))
    link.send((start_s - DELIVERY_S, belt.placed))
