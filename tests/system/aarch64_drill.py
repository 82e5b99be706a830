"""Bundles made here, on a Pi's own Python: aarch64 Bookworm with numpy 1.24, under qemu."""

import sys

from scratch import SCRATCH, debian_root, shell

from support import ROOT
from teasort.recognition.bundle import STARTER
from teasort_trainer.training import FitOptions, train

# LiteRT crashes without an ARM processor in /proc/cpuinfo.
CPU = (
    "processor\t: 0\nFeatures\t: fp asimd evtstrm crc32 cpuid\nCPU implementer\t: 0x41\n"
    "CPU architecture: 8\nCPU variant\t: 0x0\nCPU part\t: 0xd08\nCPU revision\t: 3\n"
)
REPLAY = """
import platform, sys, numpy, pathlib
from teasort.recognition.bundle import load_bundle
print(platform.machine(), numpy.__version__, [len(load_bundle(pathlib.Path(p)).model.classes) for p in sys.argv[1:]])
"""


def test_bundles_pass_their_test_pictures(practice, network, tmp_path):
    root = debian_root(
        "arm64",
        "--variant=extract",
        "--arch=arm64",
        "--skip=check/qemu",
        "--include=python3,python3-numpy,libstdc++6",
    )
    (root / "proc").mkdir(exist_ok=True)
    (root / "proc/cpuinfo").write_text(CPU)
    site = SCRATCH / "arm64-site"
    platforms = [f"--platform=manylinux{tag}_aarch64" for tag in ("2014", "_2_27", "_2_28", "_2_34")]
    pip = (sys.executable, "-m", "pip", "install", "--upgrade", "--no-deps", "--target", site)
    shell(
        *pip,
        "--only-binary=:all:",
        "--python-version=3.11",
        *platforms,
        "opencv-python-headless<4.12",
        "ai-edge-litert",
    )
    shell(*pip, ROOT)
    options = {
        "forest": "shape,colour-edge",
        "linear": "embedding,texture",
        "kernel": "embedding",
        "dictionary": "pixels",
        "gk": "silhouette",
    }
    for method, features in options.items():
        train(practice, tmp_path / f"{method}.model", FitOptions(method, features))
    libraries = root / "usr/lib/aarch64-linux-gnu"
    emulator = (
        "qemu-aarch64-static",
        "-cpu",
        "cortex-a72",
        "-L",
        root,
        "-E",
        f"LD_LIBRARY_PATH={libraries}/blas:{libraries}/lapack",
        "-E",
        f"PYTHONPATH={site}",
    )
    printed = shell(
        *emulator,
        root / "usr/bin/python3.11",
        "-c",
        REPLAY,
        STARTER,
        *tmp_path.glob("*.model"),
        env={"PATH": "/usr/bin"},
    )
    assert "aarch64 1.24.2 [5, 3, 3, 3, 3, 3]" in printed
