import subprocess
import sys


def loaded_by(code):
    script = f"{code}\nimport sys\nprint(*sys.modules)"
    return set(
        subprocess.run(
            [sys.executable, "-c", script], capture_output=True, text=True, check=True
        ).stdout.split()
    )


def test_the_gate_process_and_the_help_load_no_numerical_library():
    modules = "teasort.cli, teasort_trainer.cli, teasort.hardware.gate_loop, teasort.simulation.motion"
    assert not loaded_by(f"import {modules}") & {"numpy", "cv2", "pydantic"}
