"""The records, for a command that runs beside the daemon or without it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from teasort.alarms import Alarm
from teasort.config.reading import load_state
from teasort.errors import TeasortError
from teasort.records.store import Records
from teasort.service.control import NotRunningError, ask_once
from teasort.terminal import complain


@contextmanager
def current_records(config_path: Path, must_be_saved: bool = False) -> Iterator[Records]:
    """A running daemon first saves what it has counted, so that no item lands in the wrong lot."""
    state, max_mb = load_state(config_path, "lots and reports need")
    with closing(Records(state, max_mb)) as records:
        if fault := _prompt_daemon(state):
            if must_be_saved:
                raise TeasortError(f"the daemon holds counts for the open lot that it cannot save: {fault}")
            complain(f"The latest counts are missing, since the daemon cannot save them: {fault}")
        yield records
        _prompt_daemon(state)  # so that its page and its log show a new lot at once


def _prompt_daemon(state: Path) -> str | None:
    """Returns why it could not save, if so."""
    with suppress(NotRunningError):
        alarms = ask_once(state, do="save")["alarms"]
        return next((alarm["cause"] for alarm in alarms if alarm["name"] == Alarm.RECORDS), None)
    return None
