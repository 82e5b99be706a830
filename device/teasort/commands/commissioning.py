"""Commands that set a line up."""

import math
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from teasort.commands.options import INSTALLED_CONFIG, ConfigOption, SecondsOption
from teasort.errors import TeasortError
from teasort.terminal import printable


class Part(StrEnum):
    LIGHT = "light"
    BELT = "belt"
    GATES = "gates"


class ModelAction(StrEnum):
    SHOW = "show"
    INSTALL = "install"
    ROLLBACK = "rollback"


def doctor(config: ConfigOption = INSTALLED_CONFIG) -> None:
    """Check this machine and its line. Stop the service first."""
    from teasort.service.doctor import examine

    is_healthy = True
    for subject, is_good, text in examine(config):
        is_healthy &= is_good
        print(f"{'ok' if is_good else 'FAULT':5} {subject:13}", "\n".join(map(printable, text.split("\n"))))
    raise typer.Exit(0 if is_healthy else 1)


def target(output: Annotated[Path, typer.Argument(metavar="[FILE]")] = Path("teasort-target.pdf")) -> None:
    """Write the target that calibrate needs, as a page to print."""
    from teasort.calibration.target import write_target

    write_target(output)
    print(printable(f"Wrote {output}. Print it at 100%."))


def calibrate(
    config: ConfigOption = INSTALLED_CONFIG,
    only: Annotated[Part | None, typer.Option(help="One part. The belt's includes the light.")] = None,
) -> None:
    """Measure the light, the belt and the gates, step by step.

    The results go into the configuration, whose comments stay.
    """
    from teasort.calibration.bench import LiveBench
    from teasort.calibration.guide import Guide, open_draft
    from teasort.calibration.operator import TerminalOperator
    from teasort.calibration.rehearsal import Rehearsal
    from teasort.service.control import is_running
    from teasort.simulation.script import true_line

    draft = open_draft(config)
    if is_running(draft.config.state):
        raise TeasortError(
            "the daemon has the camera and the pins; stop it first: sudo systemctl stop teasort"
        )
    if draft.config.camera.source == "simulated":
        print("The line is simulated, so a simulated operator does the work and gives the answers.")
        rehearsal = Rehearsal(true_line(draft.config))
        guide = Guide(draft, rehearsal, rehearsal)
    else:
        guide = Guide(draft, LiveBench(), TerminalOperator())
    guide.run(only.value if only else None)
    print("Calibrated. Try it with teasort run --dry-run.")


def gate(
    grade: Annotated[str, typer.Argument(help="Whose gate to fire.")],
    channel: Annotated[int, typer.Option(help="From 1, at the left or the top of the picture.")] = 1,
    config: ConfigOption = INSTALLED_CONFIG,
) -> None:
    """Fire one gate once, to check its wiring. Keep hands clear."""
    from teasort.config.reading import load_config
    from teasort.service.wiring import fire_gate

    print(
        printable(f"Fired pin {fire_gate(load_config(config), grade, channel)}: {grade}, channel {channel}")
    )


def collect(
    grade: Annotated[str, typer.Argument(help="Of the whole batch.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder that fit will read.")] = Path(
        "photos"
    ),
    count: Annotated[int | None, typer.Option(min=1, help="Stop after this many items.")] = None,
    seconds: SecondsOption = None,
    config: ConfigOption = INSTALLED_CONFIG,
) -> None:
    """Save a picture of each item in a sorted batch. No gate fires."""
    from teasort.service.capturing import collect

    collect(config, grade, output, count or math.inf, math.inf if seconds is None else seconds)


def model(
    action: Annotated[ModelAction, typer.Argument()] = ModelAction.SHOW,
    file: Annotated[Path | None, typer.Argument(help="The bundle to install.")] = None,
    config: ConfigOption = INSTALLED_CONFIG,
) -> None:
    """Show the line's model, install another, or roll back. A running daemon follows."""
    from teasort.config.reading import load_config
    from teasort.recognition.bundle import TRAINED_ON
    from teasort.service.model_store import ModelStore, find_model

    if (file is None) == (action is ModelAction.INSTALL):
        raise TeasortError("name a file after install, and only there: teasort model install tea.model")
    line = load_config(config)
    if file:
        ModelStore(line).install(file)
    elif action is ModelAction.ROLLBACK:
        ModelStore(line).roll_back()
    bundle, fault = find_model(line)
    facts = {
        "active": bundle.fingerprint,
        "previous": line.state and ModelStore(line).choice().previous,
        "fault": fault,
    }
    for key, value in (facts | {"classes": ", ".join(bundle.model.classes)} | bundle.scores).items():
        if value is not None and key != TRAINED_ON:
            print(printable(f"{key}: {value}"))
