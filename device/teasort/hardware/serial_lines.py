"""The lines of the serial log. docs/serial.md has the format."""

import binascii
import re
from urllib.parse import quote

from teasort.line.sorter import ItemRecord

ITEM_LINE_BYTES = 56  # at most, besides the name of the grade


def frame_line(sequence: int, text: str) -> bytes:
    body = f"{sequence} {text}".encode()
    return b"%s *%04X\r\n" % (body, binascii.crc_hqx(body, 0xFFFF))


def word(name: str) -> str:
    """A user's name as one word: spaces, controls and our own marks are percent-encoded."""
    return re.sub(
        r"[\s\x00-\x1f\x7f-\x9f%*=\ud800-\udfff]", lambda mark: quote(mark[0], errors="surrogateescape"), name
    )


def item_line(record: ItemRecord) -> str:
    fate = record.reason or ("end" if record.pin is None else f"pin{record.pin}")
    verdict = record.verdict
    area = "-" if record.area_mm2 is None else f"{record.area_mm2:.0f}mm2"
    guess = f"{word(verdict.best_guess)} {verdict.confidence:.2f}"
    return f"item {guess} ch{record.channel + 1} {area} {fate}"
