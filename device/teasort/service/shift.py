"""One run of the daemon between two reloads: the line, and all that keeps track of it."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from socketserver import BaseServer
from typing import Any, NamedTuple

from teasort.alarms import Alarm, Alarms
from teasort.arrays import Picture
from teasort.capture.unsure import UnsureSample
from teasort.config.settings import AnyConfig
from teasort.errors import TeasortError
from teasort.line.ledger import ItemRecord, Ledger
from teasort.recognition.bundle import Bundle
from teasort.recognition.model import Verdict
from teasort.records.bookkeeper import Bookkeeper
from teasort.records.lots import Lot
from teasort.service.control import ControlServer, Replies, Reply, is_running
from teasort.service.housekeeping import Housekeeper
from teasort.service.journal import Journal
from teasort.service.live_line import open_line
from teasort.service.requests import answer
from teasort.station.loop import Turn
from teasort.status.activity import Activity
from teasort.status.server import PageServer
from teasort.status.summary import Status
from teasort.vision.item import Item

log = logging.getLogger(__name__)

_SHUTDOWN_POLL_S = 0.2


class Setup(NamedTuple):
    config: AnyConfig
    bundle: Bundle
    model_fault: str | None  # why this is not the model that should be running


class Shift:
    """It lasts as long as `stack`. Sorting goes on without the page, the socket or the records if they fail."""

    def __init__(self, path: Path, setup: Setup, is_dry_run: bool, stack: ExitStack) -> None:
        config, bundle, model_fault = setup
        if is_running(config.state):
            raise TeasortError(f"teasort is already running with the state folder {config.state}")
        self._journal = journal = stack.enter_context(closing(Journal(config.serial)))
        self._activity, alarms = Activity(), Alarms(journal.alarm)
        self._books = self._unsure = None
        if config.state:
            self._books = Bookkeeper(config.state, config.records.max_mb, alarms, journal.lot)
            self._unsure = UnsureSample(config.state, config.records.unsure_items)
        # These end after the line, whose gates must be off before anything is waited for.
        helpers = stack.enter_context(ExitStack())
        self.line = stack.enter_context(
            open_line(path, config, bundle, Ledger(self._note_item), alarms, is_dry_run)
        )
        self.line.on_graded = self._note_graded
        self._status = Status(self._activity, self.line.loop, config.layout(), self._open_lot)
        self._page_url = self._serve_page(helpers) if config.page.enabled else None
        if config.state:
            self._serve_control(config.state, helpers)
        journal.start(bundle.fingerprint, is_dry_run)
        alarms.set(Alarm.MODEL, model_fault is not None, f"running an earlier model, since {model_fault}")
        if self._books:
            helpers.enter_context(self._books)
        else:
            log.info("no state folder is configured, so no records are kept")
        helpers.enter_context(Housekeeper(self.line, journal, self._unsure))

    def turn(self) -> Turn:
        turn = self.line.turn()
        if turn.frame:
            self._activity.offer(partial(self.line.loop.sorter.in_view, turn.frame))
        return turn

    def _note_item(self, record: ItemRecord) -> None:
        self._journal.item(record)
        self._activity.count(record)
        batch = self.line.portraits
        if self._books and not batch.opened_s <= record.seen_s <= batch.closed_s:
            self._books.count(record)

    def _note_graded(self, picture: Picture, items: Sequence[Item], verdicts: Sequence[Verdict]) -> None:
        self._activity.sample(items, verdicts)
        if self._unsure:
            self._unsure.offer(picture, items, verdicts)

    def _open_lot(self) -> Lot | None:
        return self._books.lot if self._books else None

    def _answer(self, request: dict[str, Any]) -> Replies:
        if request not in ({"do": "save"}, {"do": "status"}):
            yield from answer(self.line, request)
            return
        if self._books:
            self._books.save()
        yield Reply(self._status.figures() | {"page": self._page_url})

    def _serve_page(self, stack: ExitStack) -> str | None:
        page = self.line.config.page
        try:
            server = PageServer(page.address, page.port, self._status)
        except OSError as error:
            log.warning(
                "no status page on %s port %d: %s; check [page]", page.address, page.port, error.strerror
            )
            return None
        stack.enter_context(_serving(server))
        log.info("status page at %s", server.url)
        return server.url

    def _serve_control(self, state: Path, stack: ExitStack) -> None:
        try:
            stack.enter_context(_serving(ControlServer(state, self._answer)))
        except OSError as error:
            log.warning("no control socket in %s: %s", state, error.strerror or error)


@contextmanager
def _serving(server: BaseServer) -> Iterator[None]:
    with server:
        threading.Thread(target=server.serve_forever, args=[_SHUTDOWN_POLL_S], daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
