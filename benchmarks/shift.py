"""The sorter's memory over an 8-hour shift of the small example line, on virtual time. Linux only."""

import os
from pathlib import Path

from benchmarks.common import tree_memory_mb
from teasort.alarms import Alarms
from teasort.config.reading import load_config
from teasort.line.ledger import Ledger
from teasort.recognition.bundle import load_bundle
from teasort.simulation.virtual import VirtualGates, VirtualWorld, drive
from teasort.station.assembly import make_sorter

HOURS = 8


def main() -> None:
    config, bundle = load_config(Path(__file__).parents[1] / "systemd" / "simulated.toml"), load_bundle(None)
    gates, ledger = VirtualGates(config, None), Ledger(lambda record: None)

    class Shift(VirtualWorld):
        hours = 0

        def is_over(self, at_s: float) -> bool:
            gates.changes.clear()  # the simulator's own history is not the sorter's memory
            if at_s >= 3600 * self.hours + 60:
                print(
                    f"{self.hours} h: {ledger.counted} items, {tree_memory_mb(os.getpid()):.0f} MB",
                    flush=True,
                )
                self.hours += 1
            return self.hours > HOURS

    alarms = Alarms(lambda alarm, cause: print(alarm, cause or "cleared"))
    drive(
        make_sorter(config, bundle.model, config.view().frame_px, 0, ledger, alarms),
        gates,
        Shift(config),
        None,
    )


if __name__ == "__main__":
    main()
