"""The records, for a command that runs beside the daemon or without it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from teasort.config.reading import load_config, require_state
from teasort.records.store import Records
from teasort.service.control import NotRunningError, ask_once


@contextmanager
def current_records(config_path: Path) -> Iterator[Records]:
    """A running daemon first saves what it has counted, so that no item lands in the wrong lot."""
    config = load_config(config_path)
    state = require_state(config, "lots and reports need")
    with closing(Records(state, config.records.max_mb)) as records:
        _prompt_daemon(state)
        yield records
        _prompt_daemon(state)  # so that its page and its log show a new lot at once


def _prompt_daemon(state: Path) -> None:
    with suppress(NotRunningError):
        ask_once(state, do="save")
