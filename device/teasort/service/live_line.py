"""A line at work, with the taps through which others may draw on it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from teasort.alarms import Alarms
from teasort.arrays import Picture
from teasort.config.checks import check_view
from teasort.config.reading import refuse
from teasort.config.settings import AnyConfig, Config, StillConfig
from teasort.hardware.cameras import Camera
from teasort.hardware.gate_loop import GatePlan
from teasort.hardware.gates import GateProcess
from teasort.hardware.recovery import RecoveringCamera
from teasort.line.ledger import Ledger
from teasort.line.sorter import OnGraded, Sorter
from teasort.recognition.bundle import Bundle
from teasort.recognition.model import Verdict
from teasort.service.systemd import note_claim
from teasort.service.taps import FrameTap, PortraitTap
from teasort.simulation.motion import Motion, SimulatedEncoder
from teasort.simulation.script import slowed, true_line
from teasort.station.assembly import make_gate_plan, make_sorter, open_camera
from teasort.station.loop import Loop, Turn
from teasort.station.still import StillGrader
from teasort.vision.item import Item


class LiveLine:
    def __init__(self, config: AnyConfig, bundle: Bundle, loop: Loop) -> None:
        self.config, self.bundle, self.loop = config, bundle, loop
        self.is_dry_run = loop.is_dry
        self.portraits, self.frames = PortraitTap(), FrameTap()
        self.on_graded: OnGraded | None = None
        loop.sorter.on_graded = self._note_graded

    @property
    def is_tapped(self) -> bool:
        return self.portraits.is_open or self.frames.is_open

    def switch_model(self, bundle: Bundle) -> None:
        self.bundle, self.loop.sorter.model = bundle, bundle.model

    def turn(self) -> Turn:
        self.loop.is_dry = self.is_dry_run or self.portraits.is_open  # a sorted batch must stay together
        turn = self.loop.turn()
        if isinstance(sorter := self.loop.sorter, Sorter):
            self.frames.note(turn, sorter.lookout.frames_read)
        return turn

    def end_taps(self) -> None:
        self.portraits.end()
        self.frames.end()

    def _note_graded(self, picture: Picture, items: Sequence[Item], verdicts: Sequence[Verdict]) -> None:
        self.portraits.note(picture, items)
        if self.on_graded:
            self.on_graded(picture, items, verdicts)


@contextmanager
def open_line(
    path: Path, config: AnyConfig, bundle: Bundle, ledger: Ledger, alarms: Alarms, is_dry_run: bool
) -> Iterator[LiveLine]:
    with ExitStack() as stack:  # it unwinds in reverse, so the gates are off before the camera closes
        stack.callback(ledger.abandon)
        open_it, plan = connect(config, stack)
        camera = stack.enter_context(closing(RecoveringCamera(open_it, config.camera.rate_hz, alarms)))
        refuse(path, check_view(config, camera.size_px))
        sorter: Sorter | StillGrader
        if isinstance(config, StillConfig):
            sorter = StillGrader(bundle.model, config, ledger, alarms)
        else:
            model = slowed(bundle.model, config)
            sorter = make_sorter(config, model, camera.size_px, camera.readout_s, ledger, alarms)
        note_claim(plan.claim)
        line = LiveLine(
            config, bundle, Loop(camera, sorter, stack.enter_context(GateProcess(plan)), alarms, is_dry_run)
        )
        stack.callback(line.end_taps)
        yield line


def connect(config: AnyConfig, stack: ExitStack) -> tuple[Callable[[], Camera], GatePlan]:
    """How to open the camera, and the plan for the gate process. A simulated world lasts as long as `stack`."""
    if isinstance(config, Config) and config.camera.source == "simulated":
        from teasort.simulation.live_world import LiveWorld

        world = stack.enter_context(LiveWorld(true_line(config)))
        return world.open_camera, make_gate_plan(config, world.encoder())
    steady = None
    if isinstance(config, Config) and config.encoder:
        steady = SimulatedEncoder(Motion.steady(config.belt.speed_mm_s), config.encoder.mm_per_pulse).open
    return partial(open_camera, config.camera), make_gate_plan(config, steady)
