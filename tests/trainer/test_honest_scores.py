import shutil
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from support import lay_out, sprites, write_practice_set
from teasort.recognition.model import calibrate
from teasort.recognition.numerics import softmax
from teasort_trainer.candidates import Candidate, list_candidates
from teasort_trainer.dataset import prepare_dataset
from teasort_trainer.examples import Recipe
from teasort_trainer.leaks import background_warning
from teasort_trainer.refusal import fit_temperature
from teasort_trainer.scores import interval
from teasort_trainer.sources import photo_files
from teasort_trainer.training import FitOptions, train
from teasort_trainer.validation import Trial, unbiased_trials


def test_a_photo_its_views_and_its_turned_copy_share_a_fold(tmp_path):
    write_practice_set(tmp_path, ["loose_leaf", "bud_2_leaves"], photos=10, items=1, seed=0)
    for index in range(10):
        picture = cv2.imread(str(tmp_path / "loose_leaf" / f"{index}.jpg"))
        cv2.imwrite(
            str(tmp_path / "loose_leaf" / f"{index}-copy.jpg"),
            cv2.resize(np.rot90(picture), None, fx=1.3, fy=1.3),
        )
    sources = photo_files(tmp_path)
    dataset = prepare_dataset(sources, Recipe(("texture",)))
    originals = [
        (sources[row.source].label, sources[row.source].path.stem[0]) for row in dataset.examples.rows
    ]
    assert len(set(zip(originals, dataset.folds, strict=True))) == 20
    assert len(set(dataset.groups)) == 20


def test_labels_that_mean_nothing_score_as_chance_though_every_photo_has_a_copy(tmp_path):
    write_practice_set(tmp_path / "all", ["loose_leaf"], photos=60, items=1, seed=0)
    for index, path in enumerate(sorted((tmp_path / "all" / "loose_leaf").iterdir())):
        (folder := tmp_path / "photos" / "ab"[index % 2]).mkdir(parents=True, exist_ok=True)
        for name in ("one", "two"):
            shutil.copy(path, folder / f"{index}-{name}.jpg")
    low, high = train(
        tmp_path / "photos", tmp_path / "m.model", FitOptions("linear", network="none")
    ).scores()["accuracy_interval"]
    assert low < 0.5 < high


def test_copies_of_a_classes_only_photo_do_not_vouch_for_each_other(tmp_path):
    for seed, name in enumerate("ab"):
        write_practice_set(tmp_path / f"{seed}", ["loose_leaf"], photos=1, items=16, seed=seed)
        (tmp_path / "photos" / name).mkdir(parents=True)
        for copy in range(4):
            shutil.copy(
                tmp_path / f"{seed}" / "loose_leaf" / "0.jpg", tmp_path / "photos" / name / f"{copy}.jpg"
            )
    assert (
        train(tmp_path / "photos", tmp_path / "m.model", FitOptions("linear", "silhouette")).scores()[
            "validated_items"
        ]
        == 32
    )


def test_a_fold_has_no_say_in_the_candidate_that_scores_it():
    dataset = SimpleNamespace(is_validated=np.ones(3, bool), folds=np.arange(3), validated_folds=[0, 1, 2])
    lucky, steady = (
        Trial(Candidate(("texture",), "linear"), None, 1, np.array(losses))
        for losses in ([0, 1.2, 1.2], [1, 1, 1])
    )
    assert [trial is lucky for _, trial in unbiased_trials(dataset, [lucky, steady])] == [False, True, True]


def test_the_interval_is_wilsons_and_widens_for_items_that_go_together():
    is_right = np.arange(100) < 90
    assert interval(is_right, np.arange(100)) == pytest.approx((0.8256, 0.9448), abs=1e-4)
    assert interval(is_right, np.arange(100) // 10) == pytest.approx((0.5958, 0.9821), abs=1e-4)


def test_calibration_undoes_overconfidence():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 1, (4000, 3))
    targets = (rng.random((4000, 1)) > softmax(logits).cumsum(axis=1)).sum(axis=1)
    confidences = calibrate(softmax(2.5 * logits), fit_temperature(softmax(2.5 * logits), targets))
    assert confidences.max(axis=1).mean() == pytest.approx(
        (logits.argmax(axis=1) == targets).mean(), abs=0.02
    )


@pytest.mark.parametrize(("second_paper", "is_leak"), [((235, 215, 235), True), ((235, 235, 235), False)])
def test_a_background_that_gives_the_class_away_is_warned_of(tmp_path, second_paper, is_leak):
    for kind, paper in (("bud", (235, 235, 235)), ("coarse", second_paper)):
        (tmp_path / kind).mkdir()
        for index, sprite in enumerate(sprites([kind] * 12)):
            cv2.imwrite(
                str(tmp_path / kind / f"{index}.png"), lay_out([sprite], [(70, 70)], (300, 300), paper)[0]
            )
    warning = background_warning(prepare_dataset(photo_files(tmp_path), Recipe(("texture",), most_views=1)))
    assert (warning is not None) == is_leak


def test_auto_keeps_within_the_budget():
    small, large = (list_candidates("auto", (), True, False, budget_us) for budget_us in (300, 5000))
    assert small == [Candidate(("embedding",), "linear")]
    assert Candidate(("embedding", "shape", "texture"), "kernel") in large
