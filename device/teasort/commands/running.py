"""Commands for a working day."""

import json
import math
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from teasort.commands.options import INSTALLED_CONFIG, ConfigOption, JsonOption, SecondsOption
from teasort.errors import TeasortError
from teasort.terminal import printable


class LotAction(StrEnum):
    SHOW = "show"
    START = "start"
    END = "end"
    LIST = "list"


def run(
    config: ConfigOption = INSTALLED_CONFIG,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Grade and count, and fire nothing.")] = False,
) -> None:
    """Sort: watch the belt, grade each item and fire the gates."""
    from teasort.service.daemon import Daemon

    Daemon(config, dry_run).run()


def status(config: ConfigOption = INSTALLED_CONFIG, as_json: JsonOption = False) -> None:
    """Show what the running line is doing."""
    from teasort.config.reading import load_state
    from teasort.service.control import ask_once
    from teasort.status.printing import print_status

    figures = ask_once(load_state(config, "the status needs")[0], do="status")
    if as_json:
        print(json.dumps(figures))
    else:
        print_status(figures)


def lot(
    action: Annotated[LotAction, typer.Argument()] = LotAction.SHOW,
    name: Annotated[str | None, typer.Argument(help="Of the lot to start.")] = None,
    config: ConfigOption = INSTALLED_CONFIG,
) -> None:
    """Start a lot, end it, show the open one, or list them all."""
    from teasort.records.lots import lot_name
    from teasort.records.report import print_list, print_lot
    from teasort.service.books import current_records

    if (name is None) == (action is LotAction.START):
        raise TeasortError('give a name after start, and only there: teasort lot start "Hill 3"')
    with current_records(config, must_be_saved=action in (LotAction.START, LotAction.END)) as records:
        if name is not None:
            records.start_lot(name := lot_name(name))
            print(printable(f"Lot {name} is open."))
        elif action is LotAction.LIST:
            print_list(records.all_lots())
        else:
            print_lot(records.end_lot() if action is LotAction.END else records.open_lot())


def report(
    name: Annotated[str | None, typer.Argument(metavar="[LOT]", help="[default: the latest]")] = None,
    every: Annotated[bool, typer.Option("--all", help="Every lot, and what came between them.")] = False,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write it for a spreadsheet.")] = None,
    config: ConfigOption = INSTALLED_CONFIG,
) -> None:
    """Give a lot's grade shares, refusals, late pulses and model."""
    from teasort.records.lots import lot_name
    from teasort.records.report import print_lot, write_lots
    from teasort.service.books import current_records
    from teasort.spreadsheet import require_csv_name

    require_csv_name(csv)
    if every and name is not None:
        raise TeasortError("name a lot or give --all, not both")
    with current_records(config) as records:
        lots = (
            records.all_lots()
            if every
            else records.lots_named(lot_name(name))
            if name
            else [records.latest_lot()]
        )
    if not lots:
        raise TeasortError(
            f"no lot is named {name!r}; see teasort lot list" if name else "there are no records yet"
        )
    for index, each in enumerate(lots):
        print(end="\n" * bool(index))
        print_lot(each)
    if csv:
        write_lots(csv, lots)
        print(printable(f"Wrote {csv}"))


def monitor(
    port: Annotated[str, typer.Argument(help="Such as COM3 or /dev/ttyUSB0.")],
    baud: Annotated[int, typer.Option(min=300, max=4_000_000)] = 115_200,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Add each line to it; as columns if .csv.")
    ] = None,
    seconds: SecondsOption = None,
) -> None:
    """Follow a line's serial log in a live table."""
    from teasort.status.monitor import monitor

    monitor(port, baud, save, math.inf if seconds is None else seconds)


def record(
    output: Annotated[Path, typer.Argument(metavar="FILE.belt")],
    seconds: Annotated[float, typer.Option(min=0.1, max=3600)] = 30,
    max_mb: Annotated[float, typer.Option(min=1, max=100_000, help="The file stays under this.")] = 200,
    config: ConfigOption = INSTALLED_CONFIG,
) -> None:
    """Record a stretch of belt, for replay."""
    from teasort.service.capturing import record

    record(config, output, seconds, max_mb)


def gates_off() -> None:
    """Switch off the outputs that the last run claimed. The systemd unit runs this after any stop."""
    from teasort.service.systemd import note_kill, switch_off_claimed

    if claim := switch_off_claimed():
        print(f"switched off pins {', '.join(map(str, claim.active_low))}")
    note_kill()
