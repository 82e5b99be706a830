"""Read a configuration file, and report everything that is wrong with it at once."""

import difflib
import math
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, get_args

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from teasort.errors import TeasortError
from teasort.recognition.bundle import Bundle, load_bundle
from teasort.service.config import Config, Section
from teasort.service.config_checks import Problem, check_config

_MOST_BYTES = 2**20


def load_line(path: Path, model: Path | None = None) -> tuple[Config, Bundle]:
    """A checked configuration and its model. `model` takes the place of the one that the file names."""
    return check_line(read_settings(path), path, model)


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
        raise TeasortError(
            f"{path}: not valid TOML: {error}. Numbers take a decimal point and no unit, "
            "text takes straight quotes, and a Windows path takes single ones"
        ) from None


def check_line(settings: dict[str, Any], path: Path, model: Path | None = None) -> tuple[Config, Bundle]:
    context = {"folder": path.parent.absolute()}
    problems = []
    try:
        config = Config.model_validate(settings, context=context)
    except ValidationError as error:
        problems = [_explain(details) for details in error.errors()]
        config = _salvage(Config, settings, context)
    bundle = None
    if isinstance(model_path := model or config.model, Path | None):
        try:
            bundle = load_bundle(model_path)
        except TeasortError as error:
            problems.append(Problem("model", str(error), ""))
    if bundle and bundle.model.whole_frame:
        problems.append(
            Problem("model", "it grades whole frames, not items on a belt", "fit it without --whole-frame")
        )
    refuse(path, [*problems, *check_config(config, bundle.model.classes if bundle else None)])
    assert bundle is not None
    return config, bundle


def refuse(path: Path, problems: Iterable[Problem]) -> None:
    """Raise one error that lists the problems, if there are any."""
    lines = [f"  {key}: {'; '.join(filter(None, texts))}" for key, *texts in dict.fromkeys(problems)]
    if lines:
        raise TeasortError("\n".join([f"{path}: {len(lines)} problem{'s' * (len(lines) > 1)}", *lines]))


def _explain(details: ErrorDetails) -> Problem:
    place = details["loc"]
    key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in place).removeprefix(
        "."
    )
    if details["type"] == "missing":
        return Problem(key, "is missing", "add it")
    if details["type"] == "extra_forbidden":
        section = _section_type(Config, str(place[0])) if len(place) > 1 else Config
        known = list(section.model_fields) if section else []
        close = difflib.get_close_matches(str(place[-1]).lower(), known, n=1)
        return Problem(
            key, "unknown key", f"did you mean {close[0]}?" if close else f"use {', '.join(known)}"
        )
    wanted = {
        "model_type": f"write it as a table, [{place[0]}]",
        "list_type": "write each as [[gate]]" if key == "gate" else "write it as a list, such as [17]",
        "path_type": "write the path in quotes",
    }.get(details["type"], details["msg"].replace("Input", "it"))
    return Problem(key, f"{details['input']!r:.60} is not allowed", wanted)


def _section_type(parent: type[Section], key: str) -> type[Section] | None:
    annotation = parent.model_fields[key].annotation
    kinds = (annotation, *get_args(annotation))
    return next((kind for kind in kinds if type(kind) is type(Section) and issubclass(kind, Section)), None)  # type: ignore[arg-type]


def _salvage(kind: Any, table: Any, context: dict[str, Path]) -> Any:
    """A section with NaN for each faulty value, so that the checks between keys can run on the rest."""
    table = table if isinstance(table, dict) else {}
    values: dict[str, Any] = {}
    for key, field in kind.model_fields.items():
        if key not in table and not field.is_required():
            continue
        value, section = table.get(key), _section_type(kind, key)
        if section and key == "gate":
            values[key] = [
                _salvage(section, row, context) for row in (value if isinstance(value, list) else [])
            ]
        elif section:
            values[key] = _salvage(section, value, context)
        elif key == "pins" and isinstance(value, list):
            values[key] = [pin if type(pin) is int and 0 <= pin <= 27 else math.nan for pin in value]
        else:
            try:
                adapter: TypeAdapter[Any] = TypeAdapter(
                    field.rebuild_annotation(), config=Section.model_config
                )
                values[key] = adapter.validate_python(value, context=context)
            except ValidationError:
                values[key] = math.nan
    return kind.model_construct(**values)
