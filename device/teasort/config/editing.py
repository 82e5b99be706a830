"""Change keys in a configuration file, and leave the rest of it as its owner wrote it."""

import codecs
import copy
import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import tomlkit

from teasort.config.reading import parse_settings, read_settings, refuse, require_belt
from teasort.config.settings import Config
from teasort.errors import TeasortError
from teasort.files import replacing

Changes = dict[Any, Any]  # tables by name, the rows of [[gate]] by index, and values by key


class Draft:
    """A line's settings while they are being measured. Keys in `unsettled` need not work together yet."""

    def __init__(self, path: Path, stand_ins: dict[str, dict[str, Any]], unsettled: Collection[str]) -> None:
        self.path, self._unsettled = path, unsettled
        self._settings = read_settings(path)
        self._unsaved: Changes = {}
        self.stood_in = set[str]()  # the keys that the file lacks
        if "still" not in self._settings:
            self._settings.setdefault("belt", {})
        for name, keys in stand_ins.items():
            tables = self._settings.get(name)
            for table in tables if isinstance(tables, list) else [tables]:
                if isinstance(table, dict):
                    self.stood_in |= keys.keys() - table.keys()
                    table |= keys | table
        self.config = self._parse()
        if not (os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK)):
            raise TeasortError(f"{path}: this user may not change it; use sudo")

    def set(self, **changes: Changes) -> None:
        _merge(self._settings, changes)
        _merge(self._unsaved, changes)
        self.config = self._parse()

    def save(self) -> list[str]:
        """Returns a line for each key written. The file is read again, so that edits made meanwhile stay."""
        read_settings(self.path)
        old = self.path.read_bytes()
        document = tomlkit.parse(old.decode("utf-8-sig").replace("\r\n", "\n"))
        _merge(document, self._unsaved)
        with replacing(self.path) as scratch:
            encoding = "utf-8-sig" if old.startswith(codecs.BOM_UTF8) else "utf-8"
            scratch.write_text(tomlkit.dumps(document), encoding, newline="\r\n" if b"\r\n" in old else "\n")
        saved, self._unsaved = self._unsaved, {}
        return list(_listed(saved, ""))

    def require_workable(self) -> None:
        refuse(self.path, parse_settings(read_settings(self.path), self.path)[1])

    def _parse(self) -> Config:
        config, problems = parse_settings(self._settings, self.path)
        refuse(
            self.path,
            [
                each
                for each in problems
                if each.is_bad_value or each.key.rpartition(".")[2] not in self._unsettled
            ],
        )
        return require_belt(config, self.path, "calibrate")


def _merge(target: Any, changes: Changes) -> None:
    for key, value in changes.items():
        if not isinstance(value, dict):
            target[key] = copy.copy(value)
            continue
        if isinstance(target, dict) and key not in target:
            target[key] = {}
        _merge(target[key], value)


def _listed(changes: Changes, prefix: str) -> Iterator[str]:
    for key, value in changes.items():
        name = f"{prefix}[{key + 1}]" if isinstance(key, int) else f"{prefix}.{key}".removeprefix(".")
        if isinstance(value, dict):
            yield from _listed(value, name)
        else:
            yield f"{name} = {tomlkit.item(value).as_string()}"
