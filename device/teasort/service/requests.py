"""What a line at work answers when it is asked for a test pulse, portraits or frames."""

import logging
from typing import Any

from teasort.capture.recording import Heading, encode_frame
from teasort.config.settings import Config
from teasort.errors import TeasortError
from teasort.service.control import Replies, Reply
from teasort.service.live_line import LiveLine
from teasort.service.wiring import find_valve, require_fired

log = logging.getLogger(__name__)

_ANSWER_S = 5


def answer(line: LiveLine, request: dict[str, Any]) -> Replies:
    """The first reply to `collect` or `record` says that its tap is open."""
    match request:
        case {"do": "gate", "grade": str(grade), "channel": int(channel)}:
            return _fire(line, grade, channel)
        case {"do": "collect"}:
            return _collect(line)
        case {"do": "record"}:
            return _record(line)
    raise TeasortError("the daemon does not know this request; restart it if teasort has been upgraded")


def _fire(line: LiveLine, grade: str, channel: int) -> Replies:
    if line.loop.is_dry:
        raise TeasortError("the line is on a dry run or collecting, and fires nothing")
    valve = find_valve(line.config.layout(), grade, channel)
    log.info("test pulse on pin %d", valve.pin)
    require_fired(line.loop.checks.ask(valve.pin).result(_ANSWER_S + valve.max_on_s))
    yield Reply({"pin": valve.pin})


def _collect(line: LiveLine) -> Replies:
    with line.portraits.opened() as portraits:
        log.info("collecting a sorted batch: no gate fires, and no lot counts it")
        try:
            yield Reply({})
            for portrait in portraits:
                is_cut_off = bool(portrait and portrait.item.is_cut_off)
                facts = {"dropped": line.portraits.dropped, "is_cut_off": is_cut_off}
                yield Reply(facts, portrait.to_png() if portrait and not is_cut_off else b"")
        finally:
            log.info("collecting has ended")


def _record(line: LiveLine) -> Replies:
    if not isinstance(line.config, Config):
        raise TeasortError("the still mode has no belt to record")
    camera = line.loop.camera
    heading = Heading(settings=line.config, frame_px=camera.size_px, readout_s=camera.readout_s)
    facts = heading.model_dump(mode="json", exclude={"settings"})
    # Keys that a gate leaves out come from [valves], so they must stay left out.
    facts["settings"] = line.config.model_dump(mode="json", exclude_unset=True)
    with line.frames.opened() as frames:
        yield Reply(facts, line.bundle.content)
        for taken in frames:
            facts = {"dropped": line.frames.dropped, "moment": taken and taken[0].model_dump()}
            yield Reply(facts, encode_frame(taken[1]) if taken else b"")
