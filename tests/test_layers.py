import subprocess
import sys

from support import ROOT


def loaded_by(code):
    script = f"{code}\nimport sys\nprint(*sys.modules)"
    return set(
        subprocess.run(
            [sys.executable, "-c", script], capture_output=True, text=True, check=True
        ).stdout.split()
    )


def test_the_device_package_imports_no_training_library():
    paths = (
        path.relative_to(ROOT / "device").with_suffix("")
        for path in (ROOT / "device" / "teasort").rglob("[a-z]*.py")
    )
    modules = [".".join(path.parts) for path in paths if path.name != "lgpio_pins"]
    assert not loaded_by(f"import {', '.join(modules)}") & {
        "teasort_trainer",
        "sklearn",
        "scipy",
        "matplotlib",
    }


def test_the_gate_process_and_the_help_load_no_numerical_library():
    modules = "teasort.cli, teasort_trainer.cli, teasort.hardware.gate_loop, teasort.simulation.motion"
    assert not loaded_by(f"import {modules}") & {"numpy", "cv2", "pydantic"}
