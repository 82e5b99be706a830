"""The `teasort` command. Each subcommand imports its own libraries, so that `--help` is quick."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from teasort.errors import TeasortError
from teasort.terminal import command_group, printable, run_command

app = command_group("Grade tea in photos, and sort it on a belt.")

ModelOption = Annotated[Path | None, typer.Option("--model", help="A model file.  [default: the starter]")]
ConfigOption = Annotated[Path, typer.Option("--config", help="The line's TOML file.")]

INSTALLED_CONFIG = Path("/etc/teasort/teasort.toml")


class ModelAction(StrEnum):
    SHOW = "show"
    INSTALL = "install"
    ROLLBACK = "rollback"


@app.command()
def demo(clip: Annotated[Path, typer.Option(help="The film to write.")] = Path("teasort-demo.mp4")) -> None:
    """Sort rendered tea on a simulated belt, and film it."""
    from teasort.simulation.clip import write_clip
    from teasort.simulation.setup import simulated_line
    from teasort.simulation.summary import print_score
    from teasort.simulation.virtual import run_virtual

    config, bundle = simulated_line(seconds=10)
    print(f"Sorting 10 s of the simulated reference line, {config.belt.items_per_s:g} items a second.")
    trial = run_virtual(config, bundle.model)
    print_score(trial.score())
    write_clip(clip, config, trial, bundle.model.classes)
    print(f"Watch it in {clip}")


@app.command()
def classify(
    photos: Annotated[list[Path], typer.Argument(metavar="PHOTO_OR_DIR...")],
    model: ModelOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object for each item.")] = False,
    annotate: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write each photo with its grades.")
    ] = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write one row for each item.")] = None,
) -> None:
    """Grade every item in photos, and print each grade's share."""
    from teasort.photos.classify import classify
    from teasort.recognition.bundle import load_bundle

    if csv and csv.suffix.lower() != ".csv":  # `--csv *.jpg` must not overwrite the first photo
        raise TeasortError(f"{csv}: the name after --csv must end in .csv")
    if not classify(photos, load_bundle(model).model, as_json, annotate, csv):
        raise typer.Exit(1)


@app.command()
def simulate(
    config: Annotated[
        Path | None, typer.Option(help="A line's TOML file.  [default: the reference line]")
    ] = None,
    model: ModelOption = None,
    items: Annotated[
        Path | None, typer.Option(help="Feed real photos, from one folder for each class.")
    ] = None,
    rate: Annotated[float | None, typer.Option(min=0.01, max=2000, help="Items a second.")] = None,
    seconds: Annotated[
        float | None, typer.Option(min=0.1, max=86_400, help="Of feed.  [default: 20]")
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="The same seed gives the same feed.")] = None,
    scatter: Annotated[bool, typer.Option("--scatter", help="Drop items anywhere, touching or not.")] = False,
    slowdown: Annotated[
        float, typer.Option(min=0, max=1e4, help="Multiply the virtual cost of the work.")
    ] = 1,
    realtime: Annotated[bool, typer.Option("--realtime", help="Use the real clock and processes.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Run a line against known truth, and score its bins."""
    from teasort.simulation.realtime import run_realtime
    from teasort.simulation.setup import simulated_line
    from teasort.simulation.summary import print_score
    from teasort.simulation.virtual import run_virtual

    if realtime and slowdown != 1:
        raise TeasortError("--slowdown works on virtual time only; leave out --realtime")
    line, bundle = simulated_line(
        config, model, rate, items=items, seconds=seconds, seed=seed, scatter=scatter or None
    )
    trial = run_realtime(line, bundle.model) if realtime else run_virtual(line, bundle.model, slowdown)
    if as_json:
        print(json.dumps(trial.score()))
    else:
        print_score(trial.score())


@app.command()
def run(config: ConfigOption) -> None:
    """Sort: watch the belt, grade each item and fire the gates."""
    from teasort.service.daemon import Daemon

    Daemon(config).run()


@app.command()
def doctor(config: ConfigOption = INSTALLED_CONFIG) -> None:
    """Check the camera, pins, serial port, disk, configuration and model. Stop the service first."""
    from teasort.service.doctor import examine

    is_healthy = True
    for subject, is_good, text in examine(config):
        is_healthy &= is_good
        print(f"{'ok' if is_good else 'FAULT':5} {subject:13}", "\n".join(map(printable, text.split("\n"))))
    raise typer.Exit(0 if is_healthy else 1)


@app.command()
def model(
    action: Annotated[ModelAction, typer.Argument()] = ModelAction.SHOW,
    file: Annotated[Path | None, typer.Argument(help="The bundle to install.")] = None,
    config: ConfigOption = INSTALLED_CONFIG,
) -> None:
    """Show the line's model, install another, or roll back. A running daemon follows."""
    from teasort.config.reading import parse_settings, read_settings, refuse
    from teasort.recognition.bundle import TRAINED_ON
    from teasort.service.model_store import ModelStore, find_model

    if (file is None) == (action is ModelAction.INSTALL):
        raise TeasortError("name a file after install, and only there: teasort model install tea.model")
    line, problems = parse_settings(read_settings(config), config)
    refuse(config, problems)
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


@app.command(hidden=True)
def gates_off() -> None:
    """Switch off the outputs that the last run claimed. The systemd unit runs this after any stop."""
    from teasort.service.systemd import note_kill, switch_off_claimed

    if claim := switch_off_claimed():
        print(f"switched off pins {', '.join(map(str, claim.active_low))}")
    note_kill()


def main() -> None:
    run_command(app)
