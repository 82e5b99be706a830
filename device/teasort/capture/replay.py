"""Sort a recording again, as it was set up and with a change."""

from pathlib import Path

from teasort.alarms import Alarms
from teasort.arrays import Picture
from teasort.capture.recording import Moment, Recording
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
from teasort.terminal import progress

_SLOWEST_RUN_OUT = 4  # times as long as the last items would take at the rated speed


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
    """The model is the one given, or else another that a given configuration names, or else the recorded one."""
    name, config = config_path or recording.path, recording.heading.settings
    if config_path:
        config = require_belt(load_config(config_path), config_path, "replay")
        recorded = recording.heading.settings.model  # a path on another machine, so only its name tells
        if config.model and not model_path and config.model.name != (recorded and recorded.name):
            model_path = config.model
    model = (load_bundle(model_path) if model_path else recording.bundle).model
    problems = [*check_model(config, model), *check_view(config, recording.heading.frame_px)]
    if config.encoder and not recording.heading.settings.encoder:
        problems.append(Problem("encoder", "the recording was made without one", "remove [encoder]"))
    refuse(name, problems)
    return config, model


class Replay:
    """One sorter on a recording. Each frame arrives when it did, and grading takes no time."""

    def __init__(self, recording: Recording, config: Config, model: Model) -> None:
        self.config, self.view = config, config.view(recording.heading.frame_px)
        self.records: list[ItemRecord] = []
        self.alarms = RaisedAlarms()
        self.positions_mm: dict[float, float] = {}  # of the belt, at each frame's time
        ledger, alarms = Ledger(self.records.append), Alarms(self.alarms.note)
        self._sorter = make_sorter(
            config, model, self.view.frame_px, recording.heading.readout_s, ledger, alarms
        )
        encoder = _RecordedEncoder([tick for moment in recording.moments for tick in moment.ticks])
        self._gates = VirtualGates(
            config, encoder if config.encoder else None, recording.moments[0].exposed_s
        )

    def see(self, moment: Moment, picture: Picture, is_last: bool) -> None:
        sorter, gates, lookout = self._sorter, self._gates, self._sorter.lookout
        sorter.hear(moment.ticks if self.config.encoder else [], moment.triggers_s, moment.heard_s)
        pulses = sorter.see(Frame(moment.exposed_s, lambda: picture, is_chosen=True), is_last)
        self.positions_mm[moment.exposed_s] = lookout.odometer.position_mm(moment.exposed_s)
        gates.obey(Orders(pulses, sorter.take_fixes(), lookout.alarms.stop_firing), moment.heard_s + POLL_S)
        sorter.ledger.settle(gates.schedule.take_outcomes())
        if is_last:
            gates.run_out(
                sorter.ledger, _SLOWEST_RUN_OUT * self.config.farthest_mm / self.config.belt.speed_mm_s
            )
            self.records.sort(key=lambda record: record.seen_s)


def replay(recording: Recording, change: tuple[Config, Model] | None) -> list[Replay]:
    """As it was recorded, and then with the change. They go in step, since decoding is most of the work."""
    setups = [(recording.heading.settings, recording.bundle.model), *([change] if change else [])]
    replays = [Replay(recording, *setup) for setup in setups]
    for index, moment in enumerate(progress(recording.moments, "Replaying")):
        picture = recording.frame(index)
        for each in replays:
            each.see(moment, picture, moment is recording.moments[-1])
    return replays
