"""The `teasort-train` command. Each subcommand imports its own libraries, so that `--help` is quick."""

import json
import sys
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from teasort.errors import TeasortError
from teasort.terminal import command_group, complain, print_table, printable, run_command

app = command_group("Fit and score teasort models.")

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="One subfolder of photos for each class.")]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file.")]
ModelOutput = Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")]
FolderOutput = Annotated[Path, typer.Option("--output", "-o", help="A new folder to fill.")]
Features = Annotated[str | None, typer.Option(help="Descriptors, with commas between.  [default: the best]")]
NetworkSource = Annotated[
    str | None, typer.Option("--network", help="A timm name, its folder, a .tflite file, or none.")
]
NetworkRange = Annotated[tuple[float, float], typer.Option(help="Black and white, for your own .tflite.")]
WholeFrame = Annotated[bool, typer.Option("--whole-frame", help="Each picture is one item, as patches are.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The same seed gives the same result.")]


class Algorithm(StrEnum):
    GK = "gk"
    FCM = "fcm"
    KMEANS = "kmeans"


@app.command()
def fit(
    folder: Folder,
    output: ModelOutput,
    method: Annotated[
        str, typer.Option(help="auto, forest, dictionary, gk, linear, kernel or perceptron.")
    ] = "auto",
    features: Features = None,
    whole_frame: WholeFrame = False,
    network: NetworkSource = None,
    network_range: NetworkRange = (0, 1),
    budget_ms: Annotated[float, typer.Option(min=0, help="For one item, on a fast x86 core.")] = 0.5,
    min_confidence: Annotated[
        float | None, typer.Option(min=0, max=1, help="Refuse below it.  [default: 0.6]")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Train a model, validate it, and write it with a report."""
    from teasort_trainer.training import FitOptions, report_path, train

    options = FitOptions(
        method, features, network, network_range, whole_frame, 1000 * budget_ms, min_confidence, seed
    )
    scores = train(folder, output, options).scores()
    low, high = scores["accuracy_interval"]
    print(f"Fitted {scores['method']} with {scores['trained_items']} items.")
    print(f"{scores['accuracy']:.1%} right in cross-validation (95% interval {low:.1%} to {high:.1%}).")
    print(printable(f"Wrote {output} and {report_path(output)}"))


@app.command()
def evaluate(
    model: ModelFile,
    folder: Folder,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score a model on photos that it was not trained on."""
    from teasort.recognition.bundle import TRAINED_ON, load_bundle
    from teasort_trainer.evaluation import evaluate_model, print_summary
    from teasort_trainer.sources import photo_files

    bundle = load_bundle(model)
    evaluation = evaluate_model(bundle.model, photo_files(folder))
    if seen := len({*evaluation.digests} & {*bundle.scores.get(TRAINED_ON, ())}):
        complain(f"Warning: {seen} of these photos trained the model, so this score is too high.")
    for message in evaluation.faults:
        complain(message)
    if as_json:
        print(json.dumps(evaluation.summary()))
    else:
        print_summary(evaluation.summary())
    if evaluation.unreadable:
        raise typer.Exit(1)


@app.command()
def add(model: ModelFile, folder: Folder, output: ModelOutput, seed: Seed = 0) -> None:
    """Add classes to a dictionary model, without the photos of its old ones."""
    from teasort_trainer.extension import add_classes

    added = add_classes(model, folder, output, seed)
    print(printable(f"Wrote {output} with {', '.join(added)} added. Score it with teasort-train evaluate."))


@app.command()
def cluster(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Unlabelled photos.")],
    clusters: Annotated[int, typer.Option("-k", min=2, max=200, help="How many groups.")],
    output: FolderOutput,
    whole_frame: WholeFrame = False,
    features: Features = None,
    algorithm: Algorithm = Algorithm.GK,
    network: NetworkSource = None,
    network_range: NetworkRange = (0, 1),
    seed: Seed = 0,
) -> None:
    """Copy unlabelled photos into groups that look alike, ready to be named."""
    from teasort_trainer.candidates import parse_descriptors
    from teasort_trainer.examples import Recipe
    from teasort_trainer.folders import cluster_folder, descriptor_choices
    from teasort_trainer.training import choose_network

    names = parse_descriptors(features)
    net = choose_network(network, names, network_range)
    choices = [names] if names else descriptor_choices(net, whole_frame)
    recipe = Recipe(
        tuple(name for choice in choices for name in choice), net, whole_frame, seed, 1, makes_pairs=False
    )
    sizes, method = cluster_folder(folder, output, clusters, recipe, choices, algorithm)
    print_table(("Folder", "Photos"), [(output / name, size) for name, size in sizes.items()])
    print(f"Grouped by {method}.")
    print("Look at each folder's contact sheet, name the folder after its class, and move the strays.")


@app.command()
def compare(
    folder: Folder,
    output: Annotated[Path, typer.Option("--output", "-o", help="The page to write.")] = Path("compare.html"),
    whole_frame: WholeFrame = False,
    splits: Annotated[int, typer.Option(min=1, max=100, help="Random splits to average.")] = 5,
    network: NetworkSource = None,
    network_range: NetworkRange = (0, 1),
    seed: Seed = 0,
) -> None:
    """Make the three papers' tables and plots on your photos."""
    from teasort_trainer.papers.comparison import compare_methods
    from teasort_trainer.sources import photo_files
    from teasort_trainer.training import choose_network

    if output.suffix.lower() != ".html":
        raise TeasortError(f"{output}: the name after -o must end in .html")
    sources = photo_files(folder)
    for section in compare_methods(
        sources,
        folder.absolute().name,
        output,
        choose_network(network, (), network_range),
        whole_frame,
        splits,
        seed,
    ):
        print(section.title)
        print_table(*section.tables[0])
    print(printable(f"The papers used other photos. Tables and plots are in {output}"))


@app.command()
def render(
    output: FolderOutput,
    photos: Annotated[int, typer.Option(min=1, max=100_000, help="For each class.")] = 20,
    items: Annotated[int, typer.Option(min=1, max=100, help="In each photo.")] = 9,
    seed: Seed = 0,
) -> None:
    """Render a practice set of photos, in the folders that fit reads."""
    from teasort_trainer.starter import render_practice_set

    print(printable(f"Wrote {render_practice_set(output, photos, items, seed)} rendered photos to {output}"))


@app.command()
def starter(
    output: ModelOutput,
    sheets: Annotated[int, typer.Option(min=75, help="Of 16 items.")] = 4500,
    seed: Seed = 0,
) -> None:
    """Rebuild the starter model from rendered shoots."""
    from teasort.recognition.bundle import save_bundle
    from teasort_trainer.starter import fit_starter

    fitted = fit_starter(sheets, seed)
    save_bundle(output, fitted.model, fitted.scores(), fitted.test_cutouts)
    print(printable(f"Wrote {output}: {fitted.scores()['accuracy']:.1%} right on held-out rendered items."))


def main() -> None:
    if find_spec("sklearn") is None:
        sys.exit('teasort-train needs the "train" extra: in the teasort checkout, run pip install ".[train]"')
    run_command(app)
