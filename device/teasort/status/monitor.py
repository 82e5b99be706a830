"""`teasort monitor`: a live table from a serial port, and a copy of the log."""

import csv
import io
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from pathlib import Path

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from teasort.errors import TeasortError
from teasort.hardware.serial_lines import Line, LineReader, word
from teasort.hardware.serial_port import SerialReader
from teasort.shares import share_table
from teasort.spreadsheet import as_text
from teasort.status.serial_watch import ItemLine, SerialWatch
from teasort.terminal import counted, list_counts, printable, stop_requests

_CSV_HEADINGS = (
    "time",
    "sequence",
    "kind",
    "best_guess",
    "confidence",
    "channel",
    "area_mm2",
    "fate",
    "text",
)
_REDRAW_S, _REPRINT_S = 0.25, 10  # on a terminal, and into a pipe
_SILENCE_S = 15


def monitor(port_name: str, baud: int, save: Path | None, seconds: float) -> None:
    """Until Ctrl-C, or for `seconds`."""
    console, lines = Console(), LineReader()
    watch = SerialWatch(drawn_s := time.monotonic())
    end_s, pause_s = drawn_s + seconds, _REDRAW_S if console.is_terminal else _REPRINT_S
    with ExitStack() as stack:
        port = stack.enter_context(closing(SerialReader(port_name, baud)))
        keep = stack.enter_context(_saving(save)) if save else None
        live = stack.enter_context(Live(console=console, auto_refresh=False, transient=True))
        stop = stack.enter_context(stop_requests())
        while (now_s := time.monotonic()) < end_s and not stop.is_set():
            for line in lines.feed(port.read()):
                try:
                    watch.hear(line, now_s)
                except ValueError:
                    lines.garbled += 1
                    continue
                if keep:
                    keep(line)
            if now_s > drawn_s + pause_s:
                drawn_s, view = now_s, _view(watch, port, lines.garbled)
                if console.is_terminal:
                    live.update(view, refresh=True)
                else:
                    console.print(view)
    console.print(_view(watch, port, lines.garbled))


def _view(watch: SerialWatch, port: SerialReader, garbled: int) -> Group:
    withheld = list_counts(watch.withheld.most_common())
    return Group(
        Text(printable(f"{port.name}: {_state(watch, port, garbled)}"), "bold"),
        *(Text(printable(f"ALARM {name} {cause}"), "bold red") for name, cause in watch.alarms.items()),
        Text(
            printable(f"Model {watch.model or 'not heard yet'}" + (f", lot {watch.lot}" if watch.lot else ""))
        ),
        Text(
            f"{counted(watch.tally.items, 'item')} heard, {watch.items_per_s(time.monotonic()):.1f} a second"
        ),
        share_table(watch.tally.shares()),
        Text(f"Pulses withheld: {withheld or 'none'}"),
        Text(f"Lines lost: {watch.lost_lines}, garbled: {garbled}. Restarts: {watch.restarts}"),
    )


def _state(watch: SerialWatch, port: SerialReader, garbled: int) -> str:
    if not port.is_plugged:
        return "unplugged; trying again"
    if watch.heard_s is None:
        return "only noise so far; check --baud" if garbled else "nothing heard yet"
    if watch.has_stopped:
        return "the sorter has stopped"
    silent_s = time.monotonic() - watch.heard_s
    return f"silent for {silent_s:.0f} s" if silent_s > _SILENCE_S else "listening"


@contextmanager
def _saving(path: Path) -> Iterator[Callable[[Line], None]]:
    """Appends, and each line at once: a monitor is often ended by closing the laptop."""
    is_csv = path.suffix.lower() == ".csv"
    heading = _csv_row(_CSV_HEADINGS) if is_csv else "# teasort serial log\n"
    try:
        with path.open(
            "a+", buffering=1, newline="", encoding="utf-8-sig" if is_csv else "utf-8", errors="replace"
        ) as file:
            if file.tell() == 0:
                file.write(heading)
            file.seek(0)
            if file.read(len(heading)) != heading:
                raise TeasortError(f"{path}: exists and is no saved log; name another file")
            file.seek(0, io.SEEK_END)

            def keep(line: Line) -> None:
                file.write((_as_csv if is_csv else _as_plain)(line, f"{datetime.now():%Y-%m-%d %H:%M:%S}"))

            yield keep
    except OSError as error:
        raise TeasortError(f"{path}: cannot write it: {error.strerror}") from None


def _as_plain(line: Line, now: str) -> str:
    return " ".join([now, str(line.sequence), *(word(each, "%") for each in (line.kind, *line.words))]) + "\n"


def _as_csv(line: Line, now: str) -> str:
    rest = (*ItemLine.parse(line.words), None) if line.kind == "item" else (*[None] * 5, " ".join(line.words))
    return _csv_row((now, line.sequence, line.kind, *rest))


def _csv_row(cells: tuple[object, ...]) -> str:
    csv.writer(text := io.StringIO()).writerow(map(as_text, cells))
    return text.getvalue()
