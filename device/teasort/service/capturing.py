"""`teasort collect` and `record`: draw on the daemon or, if none runs, on a dry run of their own."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import Any

from teasort.alarms import Alarms, complain_of
from teasort.capture.portraits import save_portrait
from teasort.capture.recording import SUFFIX, write_recording
from teasort.config.reading import load_config
from teasort.config.settings import AnyConfig, Config
from teasort.errors import TeasortError
from teasort.files import require_writable
from teasort.line.ledger import Ledger
from teasort.photos.classes import folder_name
from teasort.service.control import NotRunningError, Replies, Reply, ask
from teasort.service.live_line import LiveLine, open_line
from teasort.service.model_store import find_model
from teasort.service.requests import answer
from teasort.simulation.supplies import labels_of
from teasort.terminal import complain, counted, printable, show_count, stop_requests


@dataclass
class _Catch:
    saved: int = 0
    cut_off: int = 0
    dropped: int = 0


def collect(path: Path, grade: str, folder: Path, most_items: float, seconds: float) -> None:
    grade = grade.strip(" ")
    config, catch, target = load_config(path), _Catch(), folder / folder_name(grade)
    require_writable(target)
    if (
        isinstance(config, Config)
        and config.camera.source == "simulated"
        and grade in labels_of(config.simulation.items)
    ):
        config = config.but(simulation={"batch": grade})
    with _drawing_on(path, config, "collect", seconds) as (_, replies):
        print(printable(f"Feed the batch of {grade} now. No gate fires. Ctrl-C ends it."), flush=True)
        for facts, png in replies:
            catch.cut_off, catch.dropped = catch.cut_off + facts["is_cut_off"], facts["dropped"]
            if png:
                save_portrait(folder, grade, png)
                catch.saved += 1
                show_count(catch.saved, "item")
            if catch.saved >= most_items:
                break
    print(printable(f"Saved {counted(catch.saved, 'item')} in {target}"))
    if catch.cut_off or catch.dropped:
        print(
            f"Left out {catch.cut_off} cut off by the edge of the view, and {catch.dropped} that came too fast to save."
        )


def record(path: Path, output: Path, seconds: float, max_mb: float) -> None:
    if output.suffix != SUFFIX or output.exists():
        raise TeasortError(f"{output}: name a new file that ends in {SUFFIX}")
    require_writable(output.parent)
    catch = _Catch()

    def frames(replies: Iterator[Reply]) -> Iterator[tuple[dict[str, Any], bytes]]:
        for facts, jpeg in replies:
            catch.dropped = facts["dropped"]
            if jpeg:
                yield facts["moment"], jpeg
                catch.saved += 1
                show_count(catch.saved, "frame")

    with _drawing_on(path, load_config(path), "record", seconds) as ((heading, model), replies):
        print(f"Recording for {seconds:g} s or {max_mb:g} MB. Ctrl-C ends it.", flush=True)
        held_s = write_recording(output, heading, model, frames(replies), max_mb)
    print(
        printable(
            f"Wrote {output}: {held_s:.1f} s in {catch.saved} frames, {output.stat().st_size / 1e6:.1f} MB"
        )
    )
    if catch.dropped:
        print(f"{counted(catch.dropped, 'frame')} came too fast to save, so a replay may miss some items.")


@contextmanager
def _drawing_on(
    path: Path, config: AnyConfig, task: str, seconds: float
) -> Iterator[tuple[Reply, Iterator[Reply]]]:
    """The first reply, and the others until the time is up or Ctrl-C is pressed."""
    try:
        replies, has_daemon = ask(config.state, do=task), True
    except NotRunningError:
        replies, has_daemon = _from_dry_run(path, config, task), False
    with stop_requests() as stop, closing(replies):
        if (first := next(replies, None)) is None:
            raise TeasortError("the daemon stopped before it answered")
        end_s = time.monotonic() + seconds

        def until_told() -> Iterator[Reply]:
            for reply in replies:
                yield reply
                if stop.is_set() or time.monotonic() > end_s:
                    return
            if has_daemon:
                complain("Ended early: the daemon stopped, or gave up waiting for this command.")

        yield first, until_told()
    if has_daemon and task == "collect":
        print("The daemon no longer holds its gates for this batch.")


def _from_dry_run(path: Path, config: AnyConfig, task: str) -> Replies:
    stop, bundle = Event(), find_model(config)[0]
    with (
        open_line(
            path, config, bundle, Ledger(lambda record: None), Alarms(complain_of), is_dry_run=True
        ) as line,
        closing(answer(line, {"do": task})) as replies,
        ThreadPoolExecutor(1) as thread,
    ):
        first = next(replies)  # the tap is open before the first frame
        turning = thread.submit(_turn, line, stop)
        try:
            yield first
            yield from replies
        finally:
            stop.set()
        if fault := turning.exception():
            complain(f"Ended early: {fault}")  # what came until then is still worth keeping


def _turn(line: LiveLine, stop: Event) -> None:
    try:
        while not (stop.is_set() or line.loop.is_done):
            line.turn()
    finally:
        line.end_taps()
