"""Writing a file so that it is either whole or unchanged."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from teasort.errors import TeasortError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path to write; it takes the place of `path` only if the block ends well."""
    real = Path(os.path.realpath(path))  # a link stays a link
    scratch = real.parent / f".{os.getpid()}.part{path.suffix}"
    try:
        make_folder(real.parent)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        _copy_rights(real, scratch)
        scratch.replace(real)
        _sync_folder(real.parent)
    except OSError as error:
        raise TeasortError(f"{path}: cannot write it: {error.strerror or error}") from None
    finally:
        if os.path.lexists(scratch):
            scratch.unlink()


def nearest_existing(folder: Path) -> Path:
    return next(path for path in (folder.absolute(), *folder.absolute().parents) if os.path.lexists(path))


def require_writable(folder: Path) -> None:
    """That a folder can be written in or made, before the work that is to fill it."""
    existing = nearest_existing(folder)
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        raise TeasortError(f"{existing}: not a folder that this user may write in")


def make_folder(folder: Path) -> None:
    """In a folder that a group shares, as the state folder is, new ones are shared too."""
    if not os.path.lexists(folder):
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        if (mode := folder.parent.stat().st_mode) & stat.S_ISGID:
            with suppress(PermissionError):  # the unit's sandbox forbids the bit, and sets the umask instead
                folder.chmod(stat.S_IMODE(mode))


def _copy_rights(old: Path, new: Path) -> None:
    """A file that root edits must stay readable to the service. Only root may give a file away."""
    with suppress(OSError):
        shutil.copymode(old, new)
        if os.name == "posix":
            os.chown(new, old.stat().st_uid, old.stat().st_gid)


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
