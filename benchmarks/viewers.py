"""What five viewers of the page and one stalled client cost the daemon, on the reference line. Linux only."""

import json
import os
import random
import re
import socket
import statistics
import threading
import time
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path

from benchmarks.daemon import daemon

ROUNDS, ROUND_S = 6, 12


def sorter_cpu_s(pid: int) -> float:
    """Of the daemon and its gate process. The renderer runs at a lowered priority."""
    children = map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())
    own = [
        each
        for each in (pid, *children)
        if os.getpriority(os.PRIO_PROCESS, each) <= os.getpriority(os.PRIO_PROCESS, pid)
    ]
    fields = [Path(f"/proc/{each}/stat").read_text().rpartition(")")[2].split() for each in own]
    return sum(int(each[11]) + int(each[12]) for each in fields) / os.sysconf("SC_CLK_TCK")


def view(port: int, stop: threading.Event) -> None:
    """As page.js does."""
    with closing(HTTPConnection("127.0.0.1", port)) as link:
        while not stop.is_set():
            link.request("GET", "/status.json")
            link.getresponse().read()
            stop.wait(1)


def stall(port: int, stop: threading.Event) -> None:
    """Ask for more than the buffers hold, and read none of it."""
    while not stop.is_set():
        with socket.create_connection(("127.0.0.1", port)) as link, suppress(OSError):
            link.sendall(b"GET /status.json HTTP/1.1\r\nHost: localhost\r\n\r\n" * 200)
            stop.wait(6)


def main() -> None:
    with daemon("[page]\nport = 0") as (process, _):
        port = int(re.search(r":(\d+)/", next(line for line in process.stderr if "status page" in line))[1])
        time.sleep(3)
        shares: dict[bool, list[float]] = {False: [], True: []}
        for is_watched in (False, True) * ROUNDS:
            stop, before_s = threading.Event(), sorter_cpu_s(process.pid)
            for client in [view, view, view, view, view, stall] * is_watched:
                threading.Timer(random.random(), client, (port, stop)).start()
            time.sleep(ROUND_S)
            stop.set()
            shares[is_watched].append((sorter_cpu_s(process.pid) - before_s) / ROUND_S)
            time.sleep(3)  # until the daemon takes no more pictures
        with closing(HTTPConnection("127.0.0.1", port)) as link:
            link.request("GET", "/status.json")
            status = json.load(link.getresponse())
    alone, watched = (statistics.mean(each) for each in shares.values())
    print(f"Share of a core: {alone:.3f} alone, {watched:.3f} watched: {watched / alone - 1:+.1%}.")
    print(
        f"{status['items']} items; pulses withheld: {status['withheld']}; frames dropped: {status['dropped_frames']}."
    )


if __name__ == "__main__":
    main()
