"""Writing a file so that it is either whole or unchanged."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from teasort.errors import TeasortError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path to write; it takes the place of `path` only if the block ends well."""
    scratch = path.with_name(f".{os.getpid()}.part{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
        _sync_folder(path.parent)
    except OSError as error:
        raise TeasortError(f"{path}: cannot write it: {error.strerror or error}") from None
    finally:
        if os.path.lexists(scratch):
            scratch.unlink()


def _sync_folder(folder: Path) -> None:
    """Make the rename outlast a power cut."""
    if os.name == "posix":
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
