"""Commands that need no line: photos, the simulator and recordings."""

import json
from pathlib import Path
from typing import Annotated

import typer

from teasort.commands.options import JsonOption, ModelOption
from teasort.errors import TeasortError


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
    from teasort.spreadsheet import require_csv_name

    require_csv_name(csv)
    if not classify(photos, load_bundle(model).model, as_json, annotate, csv):
        raise typer.Exit(1)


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
    as_json: JsonOption = False,
) -> None:
    """Run a line against known truth, and score its bins."""
    from teasort.service.model_store import find_model
    from teasort.simulation.realtime import run_realtime
    from teasort.simulation.setup import simulated_line
    from teasort.simulation.summary import print_score
    from teasort.simulation.virtual import run_virtual

    if realtime and slowdown != 1:
        raise TeasortError("--slowdown works on virtual time only; leave out --realtime")
    line, bundle = simulated_line(
        config,
        model,
        rate,
        lambda line: find_model(line)[0],
        items=items,
        seconds=seconds,
        seed=seed,
        scatter=scatter or None,
    )
    trial = run_realtime(line, bundle.model) if realtime else run_virtual(line, bundle.model, slowdown)
    if as_json:
        print(json.dumps(trial.score()))
    else:
        print_score(trial.score())


def replay(
    recording: Annotated[Path, typer.Argument(metavar="FILE", help="Made by teasort record.")],
    model: Annotated[Path | None, typer.Option(help="Try this model.")] = None,
    config: Annotated[Path | None, typer.Option(help="Try this configuration.")] = None,
) -> None:
    """Try another model or configuration on a recording."""
    from teasort.capture.comparison import print_replays
    from teasort.capture.recording import open_recording
    from teasort.capture.replay import replay, with_changes

    with open_recording(recording) as recorded:
        changed = with_changes(recorded, config, model) if config or model else None
        print_replays(*replay(recorded, changed))
