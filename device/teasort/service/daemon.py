"""The sorting loop: camera to sorter to gate process, in real time."""

import logging
import signal
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from teasort.hardware.cameras import Camera
from teasort.hardware.gate_loop import GateReport
from teasort.hardware.gates import GateProcess
from teasort.hardware.serial_port import SerialWriter
from teasort.line.sorter import ItemRecord, Sorter
from teasort.service.assembly import make_gate_plan, make_sorter, open_camera
from teasort.service.config_checks import check_view
from teasort.service.config_file import load_line, refuse
from teasort.service.serial_lines import frame_line, item_line

log = logging.getLogger(__name__)

_TURN_S = 0.02  # the longest wait for a frame before the gate process hears from us


def run_daemon(config_path: Path) -> None:
    """Sort until SIGTERM or Ctrl-C, or until a recording ends."""
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    config, bundle = load_line(config_path)
    totals: Counter[str] = Counter()
    with ExitStack() as stack:
        camera = stack.enter_context(closing(open_camera(config)))
        refuse(config_path, check_view(config, camera.size_px))
        serial = None
        if config.serial:
            serial = stack.enter_context(
                closing(SerialWriter(config.serial.port, config.serial.baud, frame_line))
            )
            serial.send(f"start model={bundle.fingerprint}")

        def on_record(record: ItemRecord) -> None:
            totals[record.reason or record.verdict.best_guess] += 1
            if serial:
                serial.send(item_line(record))

        sorter = make_sorter(config, bundle.model, camera.size_px, on_record)
        try:
            with GateProcess(make_gate_plan(config)) as gates:
                log.info("sorting with model %s", bundle.fingerprint)
                sort(camera, sorter, gates, stop)
        finally:
            sorter.abandon()
            if serial:
                serial.send(f"stop items={sorter.counted}")
    log.info("stopped after %d items: %s", sorter.counted, dict(totals))


def sort(
    camera: Camera,
    sorter: Sorter,
    gates: GateProcess,
    stop: threading.Event,
    on_report: Callable[[GateReport], None] | None = None,
) -> None:
    while not stop.is_set() and (not camera.has_ended or sorter.has_items_in_flight):
        if camera.has_ended:
            frame = None
            time.sleep(_TURN_S)
        else:
            frame = camera.next_frame(_TURN_S)
        if report := gates.receive():
            sorter.odometer.record(report.ticks, report.at_s)
            sorter.settle(report.outcomes)
            if on_report:
                on_report(report)
        gates.send(sorter.see(frame, camera.has_ended) if frame else [])
