import shutil

from support import run, write_practice_set
from teasort.photos.reading import list_photos


def test_cluster_fills_folders_that_fit_can_read(tmp_path):
    kinds = ("bud", "loose_leaf", "coarse")
    write_practice_set(tmp_path / "true", kinds, photos=20, items=1, seed=0)
    (tmp_path / "pile").mkdir()
    for path in list_photos(tmp_path / "true"):
        shutil.copy(path, tmp_path / "pile" / f"{path.parent.name}-{path.name}")
    arguments = ("cluster", tmp_path / "pile", "-k", 3, "-o", tmp_path / "out", "--network", "none")
    assert run("teasort-train", *arguments).returncode == 0
    folders = sorted((tmp_path / "out").iterdir())
    assert all((folder / "_contact-sheet.jpg").exists() for folder in folders)
    contents = [[path.name.split("-")[0] for path in list_photos(folder)] for folder in folders]
    assert all(max(own.count(kind) for own in contents) >= 17 for kind in kinds)
    assert sorted(max(kinds, key=own.count) for own in contents) == sorted(kinds)
    assert len(list_photos(tmp_path / "pile")) == 60
    assert "already exists" in run("teasort-train", *arguments).stderr
    fit = run(
        "teasort-train",
        "fit",
        tmp_path / "out",
        "-o",
        tmp_path / "m.model",
        "--method",
        "linear",
        "--features",
        "texture",
    )
    assert "with 60 items" in fit.stdout


def test_compare_makes_each_papers_tables_and_plots_on_a_rendered_set(tmp_path):
    assert (
        run("teasort-train", "render", "-o", tmp_path / "photos", "--photos", 12, "--items", 1).returncode
        == 0
    )
    result = run("teasort-train", "compare", "photos", "--splits", 1, "--network", "none", cwd=tmp_path)
    rows = {line.strip().split("  ")[0]: line for line in result.stdout.splitlines()}
    assert {
        "Forest, colour",
        "SVM, fused",
        "pixels, SRC",
        "pixels, 20 atoms",
        "pixels, GK",
        "Paper, GK",
    } <= set(rows)
    assert float(rows["shape + texture, 20 atoms"].split()[5].rstrip("%")) > 45  # chance is 20
    assert (tmp_path / "compare.html").read_text(encoding="utf-8").count("data:image/png") == 13
