"""CSV that Excel opens properly, and never runs."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from teasort.errors import TeasortError
from teasort.files import replacing, require_writable

_FORMULA_STARTS = ("=", "+", "-", "@")


def require_csv_name(path: Path | None) -> None:
    """`--csv *.jpg` must not overwrite the first photo."""
    if path is None:
        return
    if path.suffix.lower() != ".csv":
        raise TeasortError(f"{path}: the name after --csv must end in .csv")
    require_writable(path.parent)


def write_csv(path: Path, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    # Without the byte order mark Excel reads UTF-8 as the local code page.
    with (
        replacing(path) as scratch,
        scratch.open("w", newline="", encoding="utf-8-sig", errors="replace") as file,
    ):
        csv.writer(file).writerows([as_text(cell) for cell in row] for row in (headings, *rows))


def as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS) else cell


def not_a_number(name: str) -> str:
    """A spreadsheet would turn the name 007 into 7, and 3-4 into a date."""
    is_changed = re.fullmatch(r"\d[\d\s.,:/%eE-]*", name) and not re.fullmatch(r"[1-9]\d{0,10}", name)
    return f"'{name}" if is_changed else name
