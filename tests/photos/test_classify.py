import csv

import cv2
import numpy as np
import pytest
from PIL import Image

from benchmarks import tea_sheets
from support import json_lines, run, sheet_of_each_class
from teasort.photos.lettering import text_mask
from teasort.shares import Tally
from teasort.simulation.shoots import CLASSES, GRADES
from teasort.vision.geometry import Box

PICTURE, BOXES = sheet_of_each_class()


def save(path):
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(PICTURE[..., ::-1]).save(path, quality=95)
    return path


def test_json_gives_boxes_in_the_upright_photo_at_its_full_size(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    stored = cv2.resize(np.rot90(PICTURE)[..., ::-1].copy(), None, fx=9.5, fy=9.5)  # 48 megapixels
    Image.fromarray(stored).save(tmp_path / "large.jpg", exif=exif)
    items = json_lines(run("teasort", "classify", tmp_path / "large.jpg", "--json"))
    assert [list(item) for item in items] == [
        ["file", "box", "grade", "best_guess", "confidence", "reason"]
    ] * 5
    for grade, box in zip(CLASSES, BOXES, strict=True):
        (item,) = (item for item in items if Box(*item["box"]).agreement(box.scaled(9.5)) > 0.8)
        assert (item["grade"], item["reason"]) == (grade, None)


def test_a_bad_file_is_named_and_the_rest_go_on(tmp_path):
    save(tmp_path / "good.jpg")
    (tmp_path / "bad.jpg").write_text("no photo")
    result = run("teasort", "classify", tmp_path)
    assert result.returncode == 1
    assert result.stderr.startswith(f"{tmp_path / 'bad.jpg'}: damaged, or not a JPEG")
    assert "5 items in 1 photo." in result.stdout
    assert [line.split()[1:3] for line in result.stdout.splitlines() if " coarse" in line] == [["1", "20.0%"]]


@pytest.mark.parametrize("name", ["", "absent.jpg"])
def test_an_empty_folder_or_a_missing_file_gets_one_message(tmp_path, name):
    result = run("teasort", "classify", tmp_path / name)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert result.stderr.startswith(f"{tmp_path / name}: ")


def test_csv_and_pictures_keep_names_as_text_and_overwrite_no_photo(tmp_path):
    photos = [save(tmp_path / name) for name in ("=1+1 一芽.jpg", "a.jpg", "more/a.jpg")]
    for _ in range(2):
        assert (
            run("teasort", "classify", ".", "--csv", "out.csv", "--annotate", ".", cwd=tmp_path).returncode
            == 0
        )
    text = (tmp_path / "out.csv").read_text(encoding="utf-8")
    assert text.startswith("\ufefffile,")
    assert [row[0] for row in csv.reader(text.splitlines()[1::5])] == [
        "'=1+1 一芽.jpg",
        "a.jpg",
        "more/a.jpg",
    ]
    assert {path.name for path in tmp_path.glob("*-graded.jpg")} == {
        "=1+1 一芽-graded.jpg",
        "a-graded.jpg",
        "a-2-graded.jpg",
    }
    assert run("teasort", "classify", "--csv", *photos).returncode == 1
    assert len({path.read_bytes() for path in photos}) == 1


def test_another_lots_photo_of_the_same_name_gets_its_own_picture_and_a_users_name_is_no_mark(tmp_path):
    for lot in ("a", "b"):
        run("teasort", "classify", save(tmp_path / lot / "IMG.jpg"), "--annotate", tmp_path / "out")
    assert len(list((tmp_path / "out").iterdir())) == 2
    save(tmp_path / "out" / "hand-graded.jpg")
    assert "in 1 photo." in run("teasort", "classify", tmp_path / "out").stdout


def test_shares_are_of_all_items_by_count_and_by_area():
    tally = Tally(["a", "b"])
    for grade, reason, area in (("a", None, 1), ("a", None, 1), ("b", None, 6), (None, "unsure", 2)):
        tally.add(grade, reason, area)
    assert [share[2:] for share in tally.shares()] == [(2, 2, 0.5, 0.2), (1, 6, 0.25, 0.6), (1, 2, 0.25, 0.2)]


@pytest.mark.parametrize("letters", ["芽叶", "තද", "தல"])
def test_other_scripts_are_drawn_with_their_own_letters(letters):
    drawn = [text_mask(text, 24) for text in (*letters, "\u0f40")]  # the last has no font here
    assert len({mask.tobytes() for mask in drawn}) == 3


def test_a_sinhala_vowel_sign_is_drawn_before_its_consonant():
    consonant, syllable = text_mask("ත", 40), text_mask("තෙ", 40)
    match = cv2.matchTemplate(syllable.copy(), consonant[:, :-2].copy(), cv2.TM_SQDIFF)
    assert match.argmin() > 15


def test_real_sheets_are_found_and_graded(starter, real_photos):
    pairs, extras = tea_sheets.match_listed(starter)
    table = tea_sheets.confusion(pairs)
    labelled = sum(table[name].total() for name in CLASSES)
    assert sum(item is not None for _, item in pairs) >= 0.98 * len(pairs)
    assert extras <= 2
    assert sum(table[name][name] for name in CLASSES) >= 0.9 * labelled
    assert not any(table["foreign"][grade] for grade in GRADES)


def test_real_sheets_give_the_same_result_turned_mirrored_halved_dimmed_or_tinted(starter, real_photos):
    results = list(tea_sheets.steadiness(starter))
    assert [result for result in results if result[2] != result[3]] == []
    for change in tea_sheets.CHANGES:
        before, _, kept = np.sum([result[2:] for result in results if result[1] == change], axis=0)
        assert kept >= 0.95 * before, change
