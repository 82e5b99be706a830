"""What a line at work answers when it is asked for a test pulse, portraits or frames."""

import logging
from typing import Any

from teasort.capture.recording import Heading, encode_frame
from teasort.config.settings import Config
from teasort.errors import TeasortError
from teasort.service.control import Replies, Reply
from teasort.service.station import Station
from teasort.service.wiring import find_valve, require_fired

log = logging.getLogger(__name__)

_ANSWER_S = 5


def answer(station: Station, request: dict[str, Any]) -> Replies:
    """The first reply to `collect` or `record` says that its tap is open."""
    match request:
        case {"do": "gate", "grade": str(grade), "channel": int(channel)}:
            return _fire(station, grade, channel)
        case {"do": "collect"}:
            return _collect(station)
        case {"do": "record"}:
            return _record(station)
    raise TeasortError("the daemon does not know this request; restart it if teasort has been upgraded")


def _fire(station: Station, grade: str, channel: int) -> Replies:
    if station.loop.is_dry:
        raise TeasortError("the line is on a dry run or collecting, and fires nothing")
    valve = find_valve(station.config.layout(), grade, channel)
    log.info("test pulse on pin %d", valve.pin)
    require_fired(station.loop.checks.ask(valve.pin).result(_ANSWER_S + valve.max_on_s))
    yield Reply({"pin": valve.pin})


def _collect(station: Station) -> Replies:
    with station.portraits.opened() as portraits:
        log.info("collecting a sorted batch: no gate fires, and no lot counts it")
        try:
            yield Reply({})
            for portrait in portraits:
                is_cut_off = bool(portrait and portrait.item.is_cut_off)
                facts = {"dropped": station.portraits.dropped, "is_cut_off": is_cut_off}
                yield Reply(facts, portrait.to_png() if portrait and not is_cut_off else b"")
        finally:
            log.info("collecting has ended")


def _record(station: Station) -> Replies:
    if not isinstance(station.config, Config):
        raise TeasortError("the still mode has no belt to record")
    camera = station.loop.camera
    heading = Heading(settings=station.config, frame_px=camera.size_px, readout_s=camera.readout_s)
    facts = heading.model_dump(mode="json", exclude={"settings"})
    # Keys that a gate leaves out come from [valves], so they must stay left out.
    facts["settings"] = station.config.model_dump(mode="json", exclude_unset=True)
    with station.frames.opened() as frames:
        yield Reply(facts, station.bundle.content)
        for taken in frames:
            facts = {"dropped": station.frames.dropped, "moment": taken and taken[0].model_dump()}
            yield Reply(facts, encode_frame(taken[1]) if taken else b"")
