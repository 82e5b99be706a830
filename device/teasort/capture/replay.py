"""Sort a recording twice, as it was set up and with a change, and say what differs."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from teasort.alarms import Alarms
from teasort.arrays import Array
from teasort.capture.recording import Recording
from teasort.config.checks import Problem, check_model, check_view
from teasort.config.reading import load_config, refuse, require_belt
from teasort.config.settings import Config
from teasort.hardware.gate_loop import POLL_S, Orders
from teasort.line.ledger import ItemRecord, Ledger
from teasort.line.lookout import Frame
from teasort.line.odometer import Tick
from teasort.recognition.bundle import load_bundle
from teasort.recognition.model import Model
from teasort.simulation.scoring import RaisedAlarms
from teasort.simulation.virtual import VirtualGates
from teasort.station.assembly import make_sorter
from teasort.terminal import counted, print_table, progress

NOT_SEEN = "not seen"

_SAME_PLACE = 0.02  # of the view's length
_LONGEST_APART_S = 2


class Replay(NamedTuple):
    config: Config
    records: list[ItemRecord]
    alarms: RaisedAlarms
    positions_mm: dict[float, float]  # of the belt, at each frame's time


class _RecordedEncoder:
    """Past the end of the recording the belt runs on as it did, so that the last items reach their gates."""

    def __init__(self, ticks: list[Tick]) -> None:
        self._ticks, self._given = ticks, 0
        last = ticks[-20:]
        self._period_s = (last[-1][0] - last[0][0]) / (len(last) - 1) if len(last) > 1 else 0

    def ticks_until(self, now_s: float) -> list[Tick]:
        ticks, first = self._ticks, self._given
        while self._period_s > 0 and ticks[-1][0] <= now_s:
            ticks.append((ticks[-1][0] + self._period_s, ticks[-1][1] + 1))
        while self._given < len(ticks) and ticks[self._given][0] <= now_s:
            self._given += 1
        return ticks[first : self._given]


def with_changes(
    recording: Recording, config_path: Path | None, model_path: Path | None
) -> tuple[Config, Model]:
    """The model is the one given, or else the one that a given configuration names, or else the recorded one."""
    name, config = config_path or recording.path, recording.heading.settings
    if config_path:
        config = require_belt(load_config(config_path), config_path, "replay")
        model_path = model_path or (
            config.model if config.model != recording.heading.settings.model else None
        )
    model = (load_bundle(model_path) if model_path else recording.bundle).model
    problems = [*check_model(config, model), *check_view(config, recording.heading.frame_px)]
    if config.encoder and not recording.heading.settings.encoder:
        problems.append(Problem("encoder", "the recording was made without one", "remove [encoder]"))
    refuse(name, problems)
    return config, model


def replay(recording: Recording, config: Config, model: Model) -> Replay:
    """Each frame arrives when it did, and grading takes no time."""
    moments, heading, result = recording.moments, recording.heading, Replay(config, [], RaisedAlarms(), {})
    ledger, alarms = Ledger(result.records.append), Alarms(result.alarms.note)
    sorter = make_sorter(config, model, heading.frame_px, heading.readout_s, ledger, alarms)
    encoder = _RecordedEncoder([tick for moment in moments for tick in moment.ticks])
    gates = VirtualGates(config, encoder if config.encoder else None, moments[0].exposed_s)
    for index, moment in enumerate(progress(moments, "Replaying")):
        sorter.hear(moment.ticks if config.encoder else [], moment.triggers_s, moment.heard_s)
        frame = Frame(moment.exposed_s, partial(recording.frame, index), is_chosen=True)
        pulses = sorter.see(frame, moment is moments[-1])
        result.positions_mm[moment.exposed_s] = sorter.lookout.odometer.position_mm(moment.exposed_s)
        gates.obey(Orders(pulses, sorter.take_fixes(), alarms.stop_firing), moment.heard_s + POLL_S)
        ledger.settle(gates.schedule.take_outcomes())
    gates.run_out(ledger, config.farthest_mm / config.belt.speed_mm_s * 4)
    return result


def changes(before: Replay, after: Replay, frame_px: tuple[int, int]) -> Counter[tuple[str, str]]:
    """How many items had each pair of fates. Items are paired by where they lie on the belt."""
    before, after = (
        each._replace(records=sorted(each.records, key=lambda r: r.seen_s)) for each in (before, after)
    )
    places, other_places = (_places_mm(each, before, frame_px) for each in (before, after))
    times_s = np.array([record.seen_s for record in after.records])
    pairs, is_unpaired = Counter[tuple[str, str]](), np.ones(len(after.records), bool)
    for record, place in zip(before.records, places, strict=True):
        near = np.arange(*times_s.searchsorted(record.seen_s + np.array([-1, 1]) * _LONGEST_APART_S))
        apart_mm = np.where(is_unpaired[near], np.abs(other_places[near] - place), np.inf)
        if near.size and apart_mm.min() < _SAME_PLACE * before.config.view(frame_px).length_mm:
            is_unpaired[partner := near[apart_mm.argmin()]] = False
            pairs[fate(record), fate(after.records[partner])] += 1
        else:
            pairs[fate(record), NOT_SEEN] += 1
    pairs.update((NOT_SEEN, fate(after.records[index])) for index in np.flatnonzero(is_unpaired))
    return pairs


def fate(record: ItemRecord) -> str:
    if record.verdict.grade is None:
        return f"refused: {record.reason}"
    return f"{record.verdict.grade}, {record.reason or ('end bin' if record.pin is None else 'gated')}"


def print_replays(before: Replay, after: Replay | None, frame_px: tuple[int, int]) -> None:
    replays = {"As recorded": before} | ({"Changed": after} if after else {})
    counts = [Counter(map(fate, each.records)) for each in replays.values()]
    print_table(
        ("Fate", *replays),
        [(name, *(each[name] for each in counts)) for name in sorted(sum(counts, Counter()))],
    )
    for title, each in replays.items():
        if each.alarms:
            print(f"{title}, with alarms: {', '.join(each.alarms)}")
    if after:
        moves = {
            pair: items
            for pair, items in changes(before, after, frame_px).most_common()
            if pair[0] != pair[1]
        }
        if moves:
            print_table(
                ("Change", "Items"), [(f"{old} -> {new}", items) for (old, new), items in moves.items()]
            )
        print(f"{sum(moves.values())} of {counted(len(before.records), 'item')} would fare differently.")


def _places_mm(own: Replay, standard: Replay, frame_px: tuple[int, int]) -> Array:
    """Each item's middle as mark + 1j * across, by the scale and the belt positions of `standard`."""
    view, scale = own.config.view(frame_px), standard.config.camera.mm_per_px / own.config.camera.mm_per_px
    corner_mm = 1j * view.belt_start_px * view.mm_per_px
    return np.array(
        [
            standard.positions_mm[record.seen_s]
            + scale * (corner_mm + np.dot(record.in_view, (0.5, 0.5, 0.5j, 0.5j)))
            for record in own.records
        ]
    )
