"""What both commands share: the console, progress bars, and how a fault reaches the user.

It loads no numerical library, so that `--help` is quick.
"""

import os
import signal
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

import typer

from teasort.errors import TeasortError

if TYPE_CHECKING:
    from rich.table import Table

T = TypeVar("T")


def command_group(purpose: str) -> typer.Typer:
    return typer.Typer(
        help=purpose,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


def run_command(app: typer.Typer) -> None:
    # Our arrays are small: thread pools cost more than they give, and crowd out the gate process.
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(name, "1")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it too clears half-written files away
    try:
        app()
    except TeasortError as error:
        complain(str(error))
    except OSError as error:  # a file or a folder can be out of reach at any step
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        complain("out of memory; close other programs, or give it fewer or smaller files")
    sys.exit(1)


def printable(text: str) -> str:
    """Users' text with line breaks and terminal codes spelled out. Joiners stay: Sinhala needs them."""
    return "".join(c if c.isprintable() or c in "\u200c\u200d" else ascii(c)[1:-1] for c in text)


def complain(message: str) -> None:
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr)


def progress(steps: Iterable[T], title: str, total: int | None = None) -> Iterator[T]:
    """Yield `steps` under a progress bar, which shows only on a terminal."""
    if not sys.stderr.isatty():
        yield from steps
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        yield from bar.track(steps, total=total, description=title)


def counted(number: int, thing: str) -> str:
    return f"{number} {thing}{'s' * (number != 1)}"


def list_counts(counts: Iterable[tuple[str, int]]) -> str:
    """As in "3 late, 1 unsure"."""
    return ", ".join(f"{count} {name}" for name, count in counts)


def show_count(number: int, thing: str) -> None:
    """A running count on a terminal, which the next line writes over."""
    if sys.stderr.isatty():
        print(f"  {counted(number, thing)}", end="\r", file=sys.stderr)


@contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """Within the block, Ctrl-C, SIGTERM and a lost terminal only set the event, so that work can end in order."""
    stop = threading.Event()
    numbers = {signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)}
    handlers = {number: signal.signal(number, lambda *_: stop.set()) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    show(make_table(headings, rows))


def show(table: "Table") -> None:
    from rich.console import Console

    Console(width=None if sys.stdout.isatty() else 200).print(table)


def make_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> "Table":
    """The first column is set left and the others right. No cell is read as markup."""
    from rich import box
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for index, heading in enumerate(headings):
        table.add_column(Text(printable(heading)), justify="right" if index else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    return table
