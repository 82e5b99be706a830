"""gpiozero's lgpio back end, mended for valves. Importing this needs a writable working directory."""

from pathlib import Path

import lgpio
from gpiozero.pins.lgpio import LGPIOFactory, LGPIOPin
from gpiozero.pins.local import LocalPiFactory

from teasort.errors import TeasortError

DEVICE_FOLDER = Path("/dev")

_HEADER_LABELS = ("pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835")


class SteadyPin(LGPIOPin):  # type: ignore[misc]
    """An output that is never low on its way to high, and that does not float when closed."""

    def __init__(self, factory: "HeaderFactory", info: object) -> None:
        try:
            super().__init__(factory, info)
        except lgpio.error as error:
            raise TeasortError(
                f"cannot claim GPIO {self._number}: {error}; is teasort already running?"
            ) from None

    def output_with_state(self, state: bool) -> None:
        lgpio.gpio_claim_output(self.factory._handle, self._number, int(state))

    def close(self) -> None:
        if self.factory._handle is not None and self.function == "input":
            super().close()


class HeaderFactory(LGPIOFactory):  # type: ignore[misc]
    """Finds the 40-pin header by its label, since its chip number changes between kernels."""

    def __init__(self) -> None:
        LocalPiFactory.__init__(self)  # LGPIOFactory would open a chip of its own choosing
        self._handle = None
        self._chip, self._handle = _open_header()
        self.pin_class = SteadyPin


def _open_header() -> tuple[int, int]:
    faults = []
    for device in sorted(DEVICE_FOLDER.glob("gpiochip*")):
        chip = int(device.name.removeprefix("gpiochip"))
        try:
            handle = lgpio.gpiochip_open(chip)
        except lgpio.error as error:
            faults.append(f"{device}: {error}")
            continue
        if lgpio.gpio_get_chip_info(handle)[3] in _HEADER_LABELS:
            return chip, handle
        lgpio.gpiochip_close(handle)
    cause = f"{faults[0]}; add this user to the gpio group" if faults else "this is no Raspberry Pi"
    raise TeasortError(f"cannot open the GPIO header: {cause}")
