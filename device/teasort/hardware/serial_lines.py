"""The lines of the serial log, to write and to read. docs/serial.md has the format."""

import binascii
import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote, unquote

ITEM_LINE_BYTES = 56  # at most, besides the name of the grade
LONGEST_LINE_BYTES = 65_536

_ENDING = re.compile(rb" \*([0-9A-F]{4})")
_BEGINNING = re.compile(rb"(?=(\d{1,12} [a-z]))")
_MOST_BEGINNINGS = 64


class Line(NamedTuple):
    sequence: int
    kind: str
    words: tuple[str, ...]  # decoded


def frame_line(sequence: int, text: str) -> bytes:
    body = f"{sequence} {text}".encode()
    return b"%s *%04X\r\n" % (body, _checksum(body))


def word(name: str, marks: str = "%*=") -> str:
    """A user's name as one word: spaces, controls and our own marks are percent-encoded."""
    return re.sub(
        rf"[\s\x00-\x1f\x7f-\x9f{marks}\ud800-\udfff]",
        lambda mark: quote(mark[0], errors="surrogateescape"),
        name,
    )


class LineReader:
    """Goes by the checksums and not by line ends, so noise costs only the lines that it hits."""

    def __init__(self) -> None:
        self.garbled = 0
        self._unread = b""
        self._has_begun = False

    def feed(self, received: bytes) -> Iterator[Line]:
        *pieces, rest = _ENDING.split(self._unread + received)
        self._unread = rest[-LONGEST_LINE_BYTES:]
        for piece, checksum in zip(pieces[::2], pieces[1::2], strict=True):
            line = _parse(piece.rpartition(b"\n")[2], int(checksum, 16))
            self.garbled += self._has_begun and not line  # the first is cut short if we joined in its middle
            self._has_begun = True
            if line:
                yield line
        if not self._has_begun and len(rest) > 256:
            self.garbled = 1


def _parse(text: bytes, checksum: int) -> Line | None:
    """Noise may have come before the line, and may end in a digit."""
    for beginning in list(_BEGINNING.finditer(text))[:_MOST_BEGINNINGS]:
        if _checksum(body := text[beginning.start() :]) == checksum:
            sequence, kind, *words = body.decode(errors="replace").split(" ")
            return Line(int(sequence), kind, tuple(map(unquote, words)))
    return None


def _checksum(body: bytes) -> int:
    return binascii.crc_hqx(body, 0xFFFF)
