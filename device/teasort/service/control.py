"""The daemon's local socket. Whoever may write to its file may fire a gate, so it is the owner's and the group's.

A request is one JSON object. Each reply is a JSON object and a block of bytes.
"""

import json
import os
import socket
import socketserver
import struct
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from teasort.errors import TeasortError

SOCKET_NAME = "control.sock"

_SIZES = struct.Struct("!II")
_LONGEST_REQUEST_BYTES = 4096
_PATIENCE_S = 10


class Reply(NamedTuple):
    facts: dict[str, Any]
    content: bytes = b""


Replies = Generator[Reply, None, None]


class NotRunningError(TeasortError):
    """No daemon listens."""


def ask(state: Path | None, **request: Any) -> Replies:
    """Connects at once. Closing the replies ends the request."""
    if state is None or not hasattr(socket, "AF_UNIX"):
        raise NotRunningError("no daemon can be reached without a state folder and local sockets")
    with socket.socket(socket.AF_UNIX) as link:
        link.settimeout(_PATIENCE_S)
        try:
            with _address(state) as address:
                link.connect(address)
            link.sendall(json.dumps(request).encode() + b"\n")
        except (FileNotFoundError, NotADirectoryError, ConnectionError):
            raise NotRunningError(f"teasort is not running with the state folder {state}") from None
        except OSError as error:
            raise TeasortError(
                f"{state / SOCKET_NAME}: {error.strerror or error}; use sudo, or join the group that owns it"
            ) from None
        return _replies(link.makefile("rb"))


def ask_once(state: Path | None, **request: Any) -> dict[str, Any]:
    with closing(ask(state, **request)) as replies:
        if reply := next(replies, None):
            return reply.facts
    raise TeasortError("the daemon stopped before it answered")


def is_running(state: Path | None) -> bool:
    """A socket that we may not use is most likely a leftover, and must not keep the service from starting."""
    with suppress(TeasortError):
        return bool(ask_once(state, do="save"))
    return False


def _replies(stream: IO[bytes]) -> Replies:
    with stream, suppress(ConnectionError):
        try:
            while len(sizes := stream.read(_SIZES.size)) == _SIZES.size:
                text, content = map(stream.read, expected := _SIZES.unpack(sizes))
                if (len(text), len(content)) != expected:
                    return
                if "error" in (facts := json.loads(text)):
                    raise TeasortError(facts["error"])
                yield Reply(facts, content)
        except TimeoutError:
            raise TeasortError(f"the daemon has not answered for {_PATIENCE_S} s") from None


class ControlServer(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, state: Path, answer: Callable[[dict[str, Any]], Replies]) -> None:
        if not hasattr(socket, "AF_UNIX"):
            raise OSError("this system has no local sockets")
        self.answer, self.address_family, self._state = answer, socket.AF_UNIX, state
        super().__init__(("", 0), _Handler)

    def server_bind(self) -> None:
        self._state.mkdir(parents=True, exist_ok=True)
        (self._state / SOCKET_NAME).unlink(missing_ok=True)  # left by a daemon that was killed
        with _address(self._state) as address:
            self.socket.bind(address)
        (self._state / SOCKET_NAME).chmod(0o660)  # before it listens

    def server_close(self) -> None:
        super().server_close()
        with suppress(OSError):
            (self._state / SOCKET_NAME).unlink()


class _Handler(socketserver.StreamRequestHandler):
    server: ControlServer
    timeout = _PATIENCE_S

    def handle(self) -> None:
        with suppress(OSError):
            try:
                with closing(
                    self.server.answer(json.loads(self.rfile.readline(_LONGEST_REQUEST_BYTES)))
                ) as replies:
                    for reply in replies:
                        self._send(reply)
            except (TeasortError, ValueError) as error:
                self._send(Reply({"error": str(error)}))

    def _send(self, reply: Reply) -> None:
        text = json.dumps(reply.facts).encode()
        self.wfile.write(_SIZES.pack(len(text), len(reply.content)) + text + reply.content)


@contextmanager
def _address(state: Path) -> Iterator[str]:
    """An address holds about 100 bytes, so on Linux it goes through a handle on the folder."""
    if sys.platform != "linux":
        yield str(state / SOCKET_NAME)
        return
    handle = os.open(state, os.O_PATH)
    try:
        yield f"/proc/self/fd/{handle}/{SOCKET_NAME}"
    finally:
        os.close(handle)
