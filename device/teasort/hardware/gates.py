"""The vision side's handle on the gate process."""

import multiprocessing
import time
from contextlib import suppress
from dataclasses import replace
from typing import Self

from teasort.errors import TeasortError
from teasort.hardware.gate_loop import QUIET_LIMIT_S, GatePlan, GateReport, Orders, run_gates

_START_LIMIT_S = 20


class GateProcess:
    """Leaving its `with` block ends with every gate off, however the gate process fared."""

    def __init__(self, plan: GatePlan) -> None:
        self._plan = plan
        context = multiprocessing.get_context("spawn")  # a fork would inherit the camera and its threads
        self._link, far_end = context.Pipe()
        self._process = context.Process(target=run_gates, args=(plan, far_end), name="teasort-gates")
        self._process.start()
        far_end.close()
        self._unsent = Orders()
        self._asked_s: float | None = None
        self.cpu_s = 0.0

    def __enter__(self) -> Self:
        try:
            answer = self._link.recv() if self._link.poll(_START_LIMIT_S) else None
        except EOFError:
            answer = None
        if not isinstance(answer, GateReport):
            self._process.kill()
            self._process.join()
            raise answer or TeasortError("the gate process did not start")
        self.cpu_s = answer.cpu_s
        return self

    def __exit__(self, *exception: object) -> None:
        with suppress(OSError):
            self._link.send(None)
        self._process.join(0 if self._is_overdue() else 1)
        if self._process.exitcode != 0:
            # A pin keeps its level when its owner dies, so take the pins over and switch them off.
            self._process.kill()
            self._process.join()
            self._plan.claim.switch_off()
        self._link.close()

    def send(self, orders: Orders) -> None:
        """It is also the sign of life that keeps the gates working, so call it often."""
        unsent = self._unsent
        self._unsent = replace(
            orders,
            pulses=unsent.pulses + orders.pulses,
            fixes=unsent.fixes + orders.fixes,
            checks=unsent.checks + orders.checks,
        )
        if self._asked_s is None:
            with suppress(OSError):  # `receive` reports the loss
                self._link.send(self._unsent)
            self._unsent, self._asked_s = Orders(), time.monotonic()

    def receive(self) -> GateReport | None:
        """The answer to the last `send`, if it has come. Never waits."""
        try:
            if self._link.poll():
                report: GateReport = self._link.recv()
                self._asked_s, self.cpu_s = None, report.cpu_s
                return report
        except (EOFError, OSError):
            raise TeasortError("the gate process died; all gates have been switched off") from None
        if self._is_overdue():
            raise TeasortError("the gate process stopped answering; all gates have been switched off")
        return None

    def _is_overdue(self) -> bool:
        return (
            self._asked_s is not None
            and time.monotonic() - self._asked_s > QUIET_LIMIT_S
            and not self._link.poll()
        )
