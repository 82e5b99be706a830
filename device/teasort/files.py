"""Writing a file so that it is either whole or unchanged."""

import os
import tempfile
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


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder to fill; it becomes `folder`, which must be new or empty, only if the block ends well."""
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise TeasortError(f"{folder}: already exists and is not empty; name a new folder")
        folder.absolute().parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=folder.absolute().parent) as scratch:
            yield Path(scratch)
            folder.mkdir(exist_ok=True)
            for entry in Path(scratch).iterdir():
                entry.rename(folder / entry.name)
    except OSError as error:
        raise TeasortError(f"{folder}: cannot write it: {error.strerror or error}") from None
