"""Watch the incoming folder and the store for a new model."""

import logging
from contextlib import suppress
from pathlib import Path

from teasort.errors import TeasortError
from teasort.photos.reading import is_clutter
from teasort.recognition.bundle import Bundle
from teasort.service.model_store import ModelStore

log = logging.getLogger(__name__)

Stamp = tuple[int, int]  # a file's size and time of change, which is only ever compared for equality


class ModelUpdates:
    def __init__(self, store: ModelStore) -> None:
        self._store = store
        self._chosen_ns = store.chosen_ns()
        self._stamps: dict[Path, Stamp] = {}
        self._tried: dict[Path, Stamp] = {}

    def poll(self) -> Bundle | None:
        """The model to switch to, if one has arrived or `teasort model` has chosen one."""
        for path in self._settled_files():
            try:
                self._store.install(path)
                path.unlink()
            except (TeasortError, OSError) as error:
                # The file stays: a copy that has only paused is tried again when it grows.
                log.warning("model refused: %s", error)
        before_ns, self._chosen_ns = self._chosen_ns, self._store.chosen_ns()
        if before_ns == self._chosen_ns or (active := self._store.choice().active) is None:
            return None
        try:
            return self._store.load(active)
        except TeasortError as error:
            log.warning("model refused: %s", error)
            return None

    def _settled_files(self) -> list[Path]:
        """Those that have not changed since the last poll, and have not been tried as they are."""
        before, self._stamps = self._stamps, {}
        with suppress(OSError):
            self._store.incoming.mkdir(parents=True, exist_ok=True)
            for path in sorted(self._store.incoming.iterdir()):
                if path.is_file() and not is_clutter(path.name):
                    self._stamps[path] = (path.stat().st_size, path.stat().st_mtime_ns)
        settled = {path: stamp for path, stamp in self._stamps.items() if stamp == before.get(path)}
        tried, self._tried = self._tried, settled
        return [path for path, stamp in settled.items() if stamp != tried.get(path)]
