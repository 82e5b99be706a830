import os
import subprocess
from pathlib import Path

SCRATCH = Path(os.environ.get("TEASORT_SCRATCH", "/var/tmp/teasort-system"))
LIBRARIES = SCRATCH / "libraries"


def shell(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


def debian_root(name, *options):
    """A Bookworm root folder from apt's own mirror, built once."""
    if not (root := SCRATCH / name).exists():
        mirror = shell(
            "apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian"
        ).split()[0]
        shell("mmdebstrap", *options, "bookworm", root.with_suffix(".part"), mirror)
        root.with_suffix(".part").rename(root)
    return root
