"""The `teasort-train` command. Each subcommand imports its own libraries, so that `--help` is quick."""

import json
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from teasort.terminal import complain, run_command

app = typer.Typer(
    help="Fit and score teasort models.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="One subfolder of photos for each class.")]
Output = Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]


@app.command()
def fit(
    folder: Folder,
    output: Output,
    method: Annotated[str, typer.Option(help="The head to fit.")] = "forest",
    features: Annotated[str, typer.Option(help="Descriptors, with commas between.")] = "shape,texture",
    whole_frame: Annotated[bool, typer.Option("--whole-frame", help="Each picture is one item.")] = False,
    seed: Seed = 0,
) -> None:
    """Train a model, validate it and write it as a bundle."""
    from teasort.recognition.bundle import save_bundle
    from teasort_trainer.examples import Recipe
    from teasort_trainer.fitting import fit_model
    from teasort_trainer.sources import photo_files

    sources = photo_files(folder)
    views = min(6, max(1, 4000 // len(sources)))
    fitted = fit_model(sources, Recipe(tuple(features.split(",")), views, whole_frame, seed), method)
    for message in fitted.skipped:
        complain(message)
    save_bundle(output, fitted.model, fitted.scores, fitted.test_cutouts)
    print(f"{output}: {fitted.scores['accuracy']:.1%} right in cross-validation")


@app.command()
def evaluate(
    model: Annotated[Path, typer.Argument(help="A model file.")],
    folder: Folder,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score a model on photos that it was not trained on."""
    from teasort.recognition.bundle import load_bundle
    from teasort_trainer.evaluation import evaluate_model
    from teasort_trainer.sources import photo_files

    evaluation = evaluate_model(load_bundle(model).model, photo_files(folder))
    print(json.dumps(evaluation.summary()))


@app.command()
def starter(output: Output, sheets: Annotated[int, typer.Option(min=40)] = 3000, seed: Seed = 0) -> None:
    """Rebuild the starter model from rendered shoots."""
    from teasort.recognition.bundle import save_bundle
    from teasort_trainer.starter import fit_starter

    fitted = fit_starter(sheets, seed)
    save_bundle(output, fitted.model, fitted.scores, fitted.test_cutouts)
    print(f"{output}: {fitted.scores['accuracy']:.1%} right on held-out rendered items")


def main() -> None:
    if find_spec("sklearn") is None:
        sys.exit('teasort-train needs the "train" extra: in the teasort checkout, run pip install ".[train]"')
    run_command(app)
