"""The models in the state folder. One small file names the active and the previous, so a switch is one rename."""

import json
import timeit
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from teasort.config.checks import check_model
from teasort.config.reading import require_state
from teasort.config.settings import AnyConfig, Config
from teasort.errors import TeasortError
from teasort.files import replacing
from teasort.recognition.bundle import (
    STARTER,
    Bundle,
    fingerprint_of,
    load_bundle,
    read_bundle_file,
)

_BUSIEST_SHARE = 0.6  # of a core, for grading; finding the items needs the rest


@dataclass(frozen=True)
class Choice:
    """Fingerprints."""

    active: str | None = None
    previous: str | None = None
    configured: str | None = None  # what the configuration named when this was written


def item_cost_s(bundle: Bundle) -> float:
    return min(timeit.repeat(lambda: bundle.model.grade(bundle.test_cutouts), number=1)) / len(
        bundle.test_cutouts
    )


def require_suitable(bundle: Bundle, config: AnyConfig, name: Path) -> None:
    if problems := list(check_model(config, bundle.model)):
        raise TeasortError(f"{name}: does not suit this line: {' | '.join(map(str, problems))}")


def require_quick_enough(bundle: Bundle, config: AnyConfig, name: Path) -> None:
    if (
        isinstance(config, Config)
        and (cost_s := item_cost_s(bundle)) * config.belt.items_per_s > _BUSIEST_SHARE
    ):
        raise TeasortError(
            f"{name}: takes {1000 * cost_s:.1f} ms an item here, too slow for {config.belt.items_per_s:g} a second; "
            "fit it with a smaller --budget-ms"
        )


class ModelStore:
    def __init__(self, config: AnyConfig) -> None:
        state = require_state(config, "model updates need")
        self.incoming = state / "incoming"
        self._folder, self._config = state / "models", config
        self._choice_file = self._folder / "choice.json"
        self._configured = config.model or STARTER

    def choice(self) -> Choice:
        with suppress(TeasortError):
            return self._read_choice()
        return Choice()

    def chosen_ns(self) -> int | None:
        """When the choice was last written, even if to the same effect."""
        with suppress(OSError):
            return self._choice_file.stat().st_mtime_ns
        return None

    def _read_choice(self) -> Choice:
        try:
            return Choice(**json.loads(self._choice_file.read_bytes()))
        except (FileNotFoundError, NotADirectoryError):
            return Choice()
        except (OSError, ValueError, TypeError):
            raise TeasortError(
                f"{self._choice_file}: cannot be read, so the installed model is unknown"
            ) from None

    def load(self, fingerprint: str) -> Bundle:
        bundle = load_bundle(path := self._folder / f"{fingerprint}.model")
        require_suitable(bundle, self._config, path)
        return bundle

    def find_model(self) -> tuple[Bundle, str | None]:
        """The model to start with, and what went wrong if it is not the first choice. Writes nothing.

        Installed models outrank the configured one until that file changes.
        """
        try:
            choice, faults = self._read_choice(), list[str]()
        except TeasortError as error:
            choice, faults = Choice(), [str(error)]
        installed = [name for name in (choice.active, choice.previous) if name]
        for name in [None, *installed] if self._is_edited(choice) else [*installed, None]:
            try:
                bundle = load_bundle(self._configured) if name is None else self.load(name)
            except TeasortError as error:
                faults.append(str(error))
            else:
                return bundle, faults[0] if faults else None
        raise TeasortError(faults[0])

    def install(self, path: Path) -> Bundle:
        """Check a bundle and make it the active one. If it fails a check, nothing changes."""
        bundle = load_bundle(path)
        require_suitable(bundle, self._config, path)
        require_quick_enough(bundle, self._config, path)
        running = None
        with suppress(TeasortError):
            running = self.find_model()[0].fingerprint
        self._keep(bundle.content)
        if running is not None and running == self._configured_fingerprint():
            self._keep(read_bundle_file(self._configured))  # so that there is one to roll back to
        previous = self.choice().previous if running == bundle.fingerprint else running
        self._choose(Choice(bundle.fingerprint, previous))
        return bundle

    def roll_back(self) -> Bundle:
        choice = self.choice()
        if choice.active and self._is_edited(choice):
            # The configured model has taken over from the active one.
            configured = self._configured_fingerprint()
            self._keep(read_bundle_file(self._configured))
            choice = Choice(configured, choice.active)
        if choice.previous is None:
            raise TeasortError("there is no previous model to roll back to")
        bundle = self.load(choice.previous)
        self._choose(Choice(choice.previous, choice.active))
        return bundle

    def _is_edited(self, choice: Choice) -> bool:
        return self._configured_mark() not in (None, choice.configured)

    def _configured_mark(self) -> str | None:
        """An upgrade may bring a new starter, which is no choice of the user's."""
        return self._configured_fingerprint() if self._config.model else "starter"

    def _configured_fingerprint(self) -> str | None:
        with suppress(TeasortError):
            return fingerprint_of(read_bundle_file(self._configured))
        return None

    def _keep(self, content: bytes) -> None:
        with replacing(self._folder / f"{fingerprint_of(content)}.model") as scratch:
            scratch.write_bytes(content)

    def _choose(self, choice: Choice) -> None:
        with replacing(self._choice_file) as scratch:
            scratch.write_text(json.dumps(asdict(replace(choice, configured=self._configured_mark()))))
        for path in [*self._folder.glob("*.model"), *self._folder.glob(".*.part.*")]:
            if path.stem not in (choice.active, choice.previous):
                path.unlink(missing_ok=True)


def find_model(config: AnyConfig) -> tuple[Bundle, str | None]:
    return ModelStore(config).find_model() if config.state else (load_bundle(config.model), None)
