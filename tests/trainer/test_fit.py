import shutil

import cv2
import numpy as np
import pytest

from support import json_lines, run, write_practice_set
from teasort.errors import TeasortError
from teasort.recognition.bundle import load_bundle
from teasort.simulation.shoots import GRADES
from teasort_trainer.evaluation import evaluate_model
from teasort_trainer.heads import FITTERS
from teasort_trainer.sources import photo_files
from teasort_trainer.training import FitOptions, train

QUICK = FitOptions("linear", "silhouette")


def accuracy(model, folder):
    return evaluate_model(model, photo_files(folder)).summary()["accuracy"]


@pytest.fixture
def photos(practice, tmp_path):
    return shutil.copytree(practice, tmp_path / "photos")


@pytest.mark.parametrize("method", FITTERS)
def test_every_head_learns_and_gives_the_same_answers_from_its_bundle(practice, unseen, tmp_path, method):
    fitted = train(practice, tmp_path / "m.model", FitOptions(method, "silhouette"))
    loaded = load_bundle(tmp_path / "m.model").model
    cutouts = [item.cut_out() for source in photo_files(unseen) for item in source.look(False).items]
    assert loaded.grade(cutouts) == fitted.model.grade(cutouts)
    assert accuracy(loaded, unseen) > 0.75  # from 20 items a class; chance is a third


def test_the_default_fit_repeats_exactly_and_the_model_runs(practice, unseen, tmp_path, network):
    for name in ("a", "b"):
        assert run("teasort-train", "fit", practice, "-o", tmp_path / f"{name}.model").returncode == 0
    assert (tmp_path / "a.model").read_bytes() == (tmp_path / "b.model").read_bytes()
    result = run("teasort-train", "evaluate", tmp_path / "a.model", unseen, "--json")
    assert (result.stderr, json_lines(result)[0]["items"]) == ("", 81)
    assert json_lines(result)[0]["accuracy"] > 0.85


def test_without_a_connection_auto_says_so_and_fits_a_numpy_model(practice, tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    result = run("teasort-train", "fit", practice, "-o", tmp_path / "m.model", **offline)
    assert "Going on with numpy-only descriptors" in result.stderr
    assert load_bundle(tmp_path / "m.model").model.network is None
    assert (
        run(
            "teasort-train", "fit", practice, "-o", tmp_path / "n.model", "--features", "embedding", **offline
        ).returncode
        == 1
    )


def test_a_failed_fit_names_the_cause_and_leaves_the_earlier_bundle_whole(photos, tmp_path):
    (earlier := tmp_path / "m.model").write_bytes(b"earlier")
    (photos / "empty").mkdir()
    result = run("teasort-train", "fit", photos, "-o", earlier)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert result.stderr.startswith(f"{photos / 'empty'}: no photos")
    assert earlier.read_bytes() == b"earlier"


def test_the_output_cannot_replace_a_photo(photos):
    with pytest.raises(TeasortError, match="exists and is no model"):
        train(photos, photos / "bud" / "0.jpg", QUICK)


def test_evaluating_on_training_photos_is_pointed_out(practice, unseen, tmp_path):
    train(practice, tmp_path / "m.model", QUICK)
    seen, new = (
        run("teasort-train", "evaluate", tmp_path / "m.model", folder).stderr for folder in (practice, unseen)
    )
    assert "15 of these photos trained the model" in seen
    assert new == ""


def test_one_class_is_refused(tmp_path):
    write_practice_set(tmp_path, ["bud"], photos=2, items=1, seed=0)
    with pytest.raises(TeasortError, match=r"at least two classes.*only 'bud'"):
        train(tmp_path, tmp_path / "m.model", QUICK)


@pytest.mark.parametrize("method", ["auto", "gk", "perceptron"])
def test_two_photos_in_a_class_give_a_model_and_a_warning(tmp_path, method):
    folder = write_practice_set(tmp_path / "photos", ["bud", "coarse"], photos=2, items=1, seed=0)
    fitted = train(folder, tmp_path / "m.model", FitOptions(method, network="none"))
    assert "class 'bud' has only 2 items; give it 20 or more" in fitted.dataset.warnings
    assert fitted.scores()["accuracy_interval"][0] < 0.6
    assert accuracy(fitted.model, folder) == 1


def test_a_rare_class_is_not_lost_under_one_fifty_times_its_size(tmp_path, unseen):
    write_practice_set(tmp_path / "photos", ["bud_2_leaves"], photos=25, items=12, seed=5)
    write_practice_set(tmp_path / "photos", ["bud_1_leaf"], photos=6, items=1, seed=6)
    model = train(tmp_path / "photos", tmp_path / "m.model", FitOptions(features="silhouette")).model
    rare = [source for source in photo_files(unseen) if source.label == "bud_1_leaf"]
    assert evaluate_model(model, rare).summary()["accuracy"] > 0.7


def test_a_photo_in_two_classes_and_an_unreadable_one_are_named_and_left_out(photos, tmp_path, capsys):
    shutil.copy(photos / "bud" / "0.jpg", photos / "bud_1_leaf" / "twin.jpg")
    (photos / "bud" / "bad.jpg").write_text("no photo")
    assert train(photos, tmp_path / "m.model", QUICK).scores()["trained_items"] == 56
    complaints = capsys.readouterr().err
    assert (
        f"{photos / 'bud' / '0.jpg'} and {photos / 'bud_1_leaf' / 'twin.jpg'} are the same photo"
        in complaints
    )
    assert f"Skipped {photos / 'bud' / 'bad.jpg'}" in complaints


def test_things_unlike_any_class_are_refused(practice, tmp_path, network):
    model = train(practice, tmp_path / "m.model", FitOptions("linear", "embedding,texture")).model
    strangers = write_practice_set(tmp_path / "strangers", ["_foreign"], photos=5, items=9, seed=2)
    assert evaluate_model(model, photo_files(strangers)).summary()["foreign_refused"] > 0.7


def test_whole_frame_is_remembered_and_needed_for_patches(tmp_path):
    rng = np.random.default_rng(0)
    for name, cells in (("fine", 60), ("broad", 14)):
        (tmp_path / "patches" / name).mkdir(parents=True)
        for index in range(10):
            patch = cv2.resize(rng.integers(0, 255, (cells, cells, 3), np.uint8), (131, 86))
            cv2.imwrite(str(tmp_path / "patches" / name / f"{index}.png"), patch)
    with pytest.raises(TeasortError, match="--whole-frame"):
        train(tmp_path / "patches", tmp_path / "m.model", QUICK)
    train(tmp_path / "patches", tmp_path / "m.model", FitOptions("linear", "texture", whole_frame=True))
    (item,) = json_lines(
        run("teasort", "classify", tmp_path / "patches/fine/0.png", "--model", tmp_path / "m.model", "--json")
    )
    assert (item["box"], item["best_guess"]) == ([0, 0, 131, 86], "fine")


def test_a_class_is_added_to_a_dictionary_model_without_the_old_photos(photos, unseen, tmp_path):
    (tmp_path / "new").mkdir()
    (photos / "bud").rename(tmp_path / "new" / "bud")
    old = train(photos, tmp_path / "m.model", FitOptions("dictionary", "silhouette")).model
    shutil.rmtree(photos)
    assert (
        run(
            "teasort-train", "add", tmp_path / "m.model", tmp_path / "new", "-o", tmp_path / "more.model"
        ).returncode
        == 0
    )
    new = load_bundle(tmp_path / "more.model").model
    assert new.classes == (*GRADES[1:], "bud")
    np.testing.assert_array_equal(new.head.atoms[:2], old.head.atoms[:2])
    assert accuracy(new, unseen) > 0.75  # from 20 items a class; chance is a third


def test_the_report_stands_alone_and_shows_a_mislabelled_photo_with_names_as_text(photos, tmp_path):
    (photos / "bud").rename(photos / "<b>一芽")
    write_practice_set(tmp_path / "extra", ["bud"], photos=1, items=1, seed=9)
    (tmp_path / "extra" / "bud" / "0.jpg").rename(photos / "bud_2_leaves" / "<i>stray.jpg")
    train(photos, tmp_path / "m.model", QUICK)
    page = (tmp_path / "m.report.html").read_text(encoding="utf-8")
    assert "&lt;i&gt;stray.jpg" in page[page.index("Probably mislabelled") : page.index("Other mistakes")]
    assert "&lt;b&gt;一芽" in page
    assert "<b>一芽" not in page
    assert page.count("src=") == page.count('src="data:')
