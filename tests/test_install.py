import shutil
import subprocess
import sys

import cv2
import pytest

from support import EXAMPLE, ROOT, sheet_of_each_class


def succeed(*command, cwd=None):
    result = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_the_base_install_works_outside_the_checkout_from_a_wheel_and_from_git(tmp_path):
    listed = succeed(
        "git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT
    ).stdout.splitlines()
    for name in (name for name in listed if (ROOT / name).exists()):
        (tmp_path / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / "source" / name)
    for step in ("init", "add .", "-c user.name=test -c user.email=test@example.org commit -m all"):
        succeed("git", *step.split(), cwd=tmp_path / "source")
    succeed(sys.executable, "-m", "venv", tmp_path / "venv")
    pip, teasort = tmp_path / "venv/bin/pip", tmp_path / "venv/bin/teasort"

    succeed(pip, "wheel", "--no-deps", "-w", tmp_path, tmp_path / "source")
    succeed(pip, "install", "--no-compile", *tmp_path.glob("*.whl"))
    assert "scikit-learn" not in succeed(pip, "list").stdout
    cv2.imwrite(str(tmp_path / "sheet.png"), sheet_of_each_class()[0])
    assert "5 items" in succeed(teasort, "classify", "sheet.png", "--annotate", "out", cwd=tmp_path).stdout
    (tmp_path / "line.toml").write_text(EXAMPLE.read_text() + "[simulation]\nseconds = 1\n")
    assert "stopped after 4 items" in succeed(teasort, "run", "--config", "line.toml", cwd=tmp_path).stderr
    assert "Purity" in succeed(teasort, "demo", cwd=tmp_path).stdout
    trainer = subprocess.run([tmp_path / "venv/bin/teasort-train", "fit"], capture_output=True, text=True)
    assert '"train" extra' in trainer.stderr

    succeed(pip, "uninstall", "-y", "teasort")
    succeed(pip, "install", "--no-deps", f"git+{(tmp_path / 'source').as_uri()}")
    assert "Purity" in succeed(teasort, "demo", cwd=tmp_path).stdout
