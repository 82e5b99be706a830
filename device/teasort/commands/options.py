"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

INSTALLED_CONFIG = Path("/etc/teasort/teasort.toml")

ModelOption = Annotated[Path | None, typer.Option("--model", help="A model file.  [default: the starter]")]
ConfigOption = Annotated[
    Path, typer.Option("--config", envvar="TEASORT_CONFIG", help="The line's TOML file.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
SecondsOption = Annotated[
    float | None, typer.Option(min=0, help="Stop after this long.  [default: at Ctrl-C]")
]
