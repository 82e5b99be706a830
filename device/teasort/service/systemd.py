"""What the daemon says to systemd, and the note of claimed pins that it leaves for ExecStopPost."""

import os
import socket
from contextlib import suppress
from pathlib import Path

from teasort.errors import TeasortError
from teasort.files import replacing
from teasort.hardware.pins import Claim
from teasort.service.last_fault import save_fault


def notify(message: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link, suppress(OSError):
            link.sendto(
                message.encode(), socket.MSG_DONTWAIT, "\0" + address[1:] if address[0] == "@" else address
            )


def note_claim(claim: Claim) -> None:
    if path := _claim_path():
        with replacing(path) as scratch:
            scratch.write_text(claim.to_json())


def switch_off_claimed() -> Claim | None:
    """Switch off the outputs that the last run claimed, if it got as far as claiming any."""
    if (path := _claim_path()) is None:
        raise TeasortError("RUNTIME_DIRECTORY is not set; this command is for the systemd unit")
    if not path.exists():
        return None
    claim = Claim.from_json(path.read_text())
    claim.switch_off()
    return claim


def note_kill() -> None:
    """A daemon that was killed could not say so itself."""
    result, state = os.environ.get("SERVICE_RESULT"), os.environ.get("STATE_DIRECTORY")
    if state and result not in (None, "success", "exit-code"):
        save_fault(Path(state), f"systemd ended the service: {result}")


def _claim_path() -> Path | None:
    folder = os.environ.get("RUNTIME_DIRECTORY")
    return Path(folder, "claimed.json") if folder else None
