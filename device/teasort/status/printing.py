"""`teasort status`: the page's figures in a terminal."""

from datetime import timedelta
from typing import Any

from teasort.shares import Share, share_table
from teasort.terminal import counted, list_counts, print_table, printable, show


def print_status(status: dict[str, Any]) -> None:
    belt = "" if status["speed_mm_s"] is None else f", belt at {status['speed_mm_s']} mm/s"
    print(
        f"{status['state'].capitalize()}: {status['items_per_s']:g} items a second{belt}, model {status['model']}"
    )
    for alarm in status["alarms"]:
        print(printable(f"ALARM {alarm['name']}: {alarm['cause']}"))
    title = "No lot is open. Since the start" if status["lot"] is None else f"Lot {printable(status['lot'])}"
    print(f"{title}: {counted(status['items'], 'item')}")
    show(share_table([Share(*(share[key] for key in Share._fields)) for share in status["shares"]]))
    rows = [
        (gate["grade"], gate["channel"], gate["pin"], gate["items"], _ago(gate["idle_s"]))
        for gate in status["gates"]
    ]
    if rows:
        print_table(("Gate", "Channel", "Pin", "Items", "Last fired"), rows)
    print(f"Pulses withheld: {list_counts(status['withheld'].items()) or 'none'}")
    print(f"Running for {timedelta(seconds=status['running_s'])}. Frames dropped: {status['dropped_frames']}")
    print(f"Page: {status['page'] or 'not served'}")


def _ago(idle_s: float | None) -> str:
    return "never" if idle_s is None else f"{idle_s:.0f} s ago"
