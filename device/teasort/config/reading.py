"""Read a configuration file, and report everything that is wrong with it at once."""

import difflib
import math
import re
import tomllib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, get_args, get_origin

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from teasort.config.checks import Problem, check_config, check_model
from teasort.config.settings import AnyConfig, Config, Pin, Section, StillConfig
from teasort.errors import TeasortError
from teasort.recognition.bundle import Bundle
from teasort.terminal import counted

_MOST_BYTES = 2**20


def load_config(path: Path) -> AnyConfig:
    """A checked configuration, for commands that need no model."""
    config, problems = parse_settings(read_settings(path), path)
    refuse(path, problems)
    return config


def load_state(path: Path, task: str) -> tuple[Path, float]:
    """The state folder and records.max_mb. A slip elsewhere in the file does not stop the daemon, so it passes here."""
    config, problems = parse_settings(read_settings(path), path)
    refuse(path, [problem for problem in problems if problem.key.partition(".")[0] in ("state", "records")])
    return require_state(config, task), config.records.max_mb


def require_belt(config: AnyConfig, path: Path, task: str) -> Config:
    if not isinstance(config, Config):
        raise TeasortError(f"{path}: the still mode has no belt to {task}")
    return config


def require_state(config: AnyConfig, task: str) -> Path:
    if config.state is None:
        raise TeasortError(
            f'{task} a state folder: add state = "/var/lib/teasort" at the top of the configuration'
        )
    return config.state


def read_settings(path: Path) -> dict[str, Any]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(_MOST_BYTES)
        if len(text) == _MOST_BYTES:
            raise TeasortError(f"{path}: larger than 1 MB, so not a configuration")
        return tomllib.loads(text)
    except OSError as error:
        raise TeasortError(f"{path}: cannot open this configuration: {error.strerror}") from None
    except UnicodeDecodeError:
        raise TeasortError(f"{path}: not UTF-8 text; save it again with the encoding UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        place, lines = re.search(r"at line (\d+)", str(error)), text.split("\n")
        culprit = f", which reads {lines[int(place[1]) - 1]!r:.100}" if place else ""
        raise TeasortError(
            f"{path}: not valid TOML: {error}{culprit}. Numbers take a decimal point and no unit, "
            "text takes straight quotes, and a Windows path takes single ones"
        ) from None


def check_line(
    settings: dict[str, Any], path: Path, find_model: Callable[[AnyConfig], Bundle], needs_gates: bool = True
) -> tuple[AnyConfig, Bundle]:
    """A dry run needs no gates, so it can use the starter on a line that has grades of its own."""
    config, problems = parse_settings(settings, path)
    bundle = None
    if isinstance(config.model, Path | None) and isinstance(config.state, Path | None):
        try:
            bundle = find_model(config)
        except TeasortError as error:
            problems.append(Problem("model", str(error), ""))
    misfits = check_model(config, bundle.model if bundle else None)
    refuse(path, [*problems, *(each for each in misfits if needs_gates or not each.key.endswith(".grade"))])
    assert bundle is not None
    return config, bundle


def parse_settings(settings: dict[str, Any], path: Path) -> tuple[AnyConfig, list[Problem]]:
    """The configuration, and its problems apart from the model. Use it only if there are none."""
    kind, context = StillConfig if "still" in settings else Config, {"folder": path.parent.absolute()}
    try:
        config, problems = kind.model_validate(settings, context=context), []
    except ValidationError as error:
        config, problems = (
            _salvage(kind, settings, context),
            [_explain(kind, each)._replace(is_bad_value=True) for each in error.errors()],
        )
    return config, [*problems, *check_config(config)]


def refuse(path: Path, problems: Iterable[Problem]) -> None:
    """Raise one error that lists the problems, if there are any."""
    if lines := [f"  {problem}" for problem in dict.fromkeys(problems)]:
        raise TeasortError("\n".join([f"{path}: {counted(len(lines), 'problem')}", *lines]))


def _explain(section: Any, details: ErrorDetails) -> Problem:
    place = details["loc"]
    key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in place).removeprefix(
        "."
    )
    names = [part for part in place if isinstance(part, str)]
    for name in names[:-1]:
        section = _section_type(section, name)
    if details["type"] == "missing":
        return Problem(key, "is missing", "add it")
    if details["type"] == "extra_forbidden":
        known = list(section.model_fields)
        close = difflib.get_close_matches(names[-1].lower(), known, n=1)
        return Problem(
            key, "unknown key", f"did you mean {close[0]}?" if close else f"use {', '.join(known)}"
        )
    wanted = {
        "model_type": f"write it as a table, [{key}]",
        "list_type": f"write each as [[{key}]]"
        if _section_type(section, names[-1])
        else "write it as a list, in [ ]",
        "path_type": "write the path in quotes",
    }.get(details["type"], details["msg"].replace("Input", "it").removeprefix("Value error, "))
    return Problem(key, f"{details['input']!r:.60} is not allowed", wanted)


def _section_type(parent: type[Section], key: str) -> Any:
    """The kind of table that a key holds one or a list of, if it does."""
    annotation = parent.model_fields[key].annotation
    return next((kind for kind in (annotation, *get_args(annotation)) if hasattr(kind, "model_fields")), None)


def _salvage(kind: Any, table: Any, context: dict[str, Path]) -> Any:
    """A section with NaN for each faulty value, so that the checks between keys can run on the rest."""
    table = table if isinstance(table, dict) else {}
    values: dict[str, Any] = {}
    for key, field in kind.model_fields.items():
        if key not in table and not field.is_required():
            continue
        value, section = table.get(key), _section_type(kind, key)
        if section and get_origin(field.annotation) is list:
            values[key] = [
                _salvage(section, row, context) for row in (value if isinstance(value, list) else [])
            ]
        elif section:
            values[key] = _salvage(section, value, context)
        elif key == "pins" and isinstance(value, list):
            values[key] = [_checked(Pin, pin, context) for pin in value]
        else:
            values[key] = _checked(field.rebuild_annotation(), value, context)
    return kind.model_construct(**values)


def _checked(annotation: Any, value: Any, context: dict[str, Path]) -> Any:
    try:
        return TypeAdapter(annotation, config=Section.model_config).validate_python(value, context=context)
    except ValidationError:
        return math.nan
