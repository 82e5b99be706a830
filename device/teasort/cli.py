"""The `teasort` command. Each subcommand imports its own libraries, so that `--help` is quick."""

import json
import logging
from pathlib import Path
from typing import Annotated

import typer

from teasort.errors import TeasortError
from teasort.terminal import command_group, run_command

app = command_group("Grade tea in photos, and sort it on a belt.")

ModelOption = Annotated[Path | None, typer.Option("--model", help="A model file.  [default: the starter]")]
ConfigOption = Annotated[Path, typer.Option("--config", help="The line's TOML file.")]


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
    from teasort.service.daemon import run_daemon

    logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s")
    run_daemon(config)


def main() -> None:
    run_command(app)
