import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from support import sheet_of_each_class
from teasort.errors import TeasortError
from teasort.photos.reading import list_photos, read_photo

PICTURE = sheet_of_each_class()[0]
IMAGE = Image.fromarray(PICTURE[..., ::-1])


def assert_reads_as(path, expected):
    picture = read_photo(path).picture
    assert picture.shape == expected.shape
    assert np.abs(picture.astype(int) - expected).mean() < 1.5


@pytest.mark.parametrize(
    "name", ["a.jpg", "A.JPEG", "a.png", "a.HEIC", "a.webp", "a.tiff", "a.bmp", "茶 තේ.png"]
)
def test_every_format_gives_the_same_picture(tmp_path, name):
    IMAGE.save(tmp_path / name, quality=95) if "tif" not in name else IMAGE.save(tmp_path / name)
    assert_reads_as(tmp_path / name, PICTURE)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tiff", "webp", "heic"])
@pytest.mark.parametrize("orientation", [2, 3, 5, 6, 8])
def test_exif_orientation_is_applied_once(tmp_path, suffix, orientation):
    image = IMAGE.resize((300, 200))
    exif = image.getexif()
    exif[0x0112] = orientation
    image.save(
        path := tmp_path / f"a.{suffix}", exif=exif.tobytes(), **({} if suffix == "tiff" else {"quality": 98})
    )
    assert_reads_as(path, np.asarray(ImageOps.exif_transpose(image))[..., ::-1])


@pytest.mark.parametrize("exif", [0, 9, 65535, b"Exif\0\0MM\0*\xff\xff\xff\xff", b"Exif\0\0rubbish"])
def test_a_broken_orientation_leaves_the_photo_as_stored(tmp_path, exif):
    if isinstance(exif, int):
        tags = Image.Exif()
        tags[0x0112] = exif
        exif = tags.tobytes()
    IMAGE.save(tmp_path / "a.jpg", exif=exif, quality=95)
    assert_reads_as(tmp_path / "a.jpg", PICTURE)


def test_grey_cmyk_alpha_and_16_bits(tmp_path):
    grey = cv2.cvtColor(PICTURE, cv2.COLOR_BGR2GRAY)
    is_item = grey < 200
    IMAGE.convert("L").save(tmp_path / "grey.png")
    IMAGE.convert("CMYK").save(tmp_path / "cmyk.jpg", quality=95)
    for suffix in ("png", "tiff"):
        cv2.imwrite(str(tmp_path / f"grey16.{suffix}"), grey * np.uint16(257))
        cv2.imwrite(str(tmp_path / f"colour16.{suffix}"), PICTURE * np.uint16(257))
    cv2.imwrite(
        str(tmp_path / "alpha.png"), np.dstack([PICTURE * is_item[..., None], is_item * np.uint8(255)])
    )
    for name in ("grey.png", "grey16.png", "grey16.tiff"):
        assert_reads_as(tmp_path / name, np.dstack([grey] * 3))
    for name in ("cmyk.jpg", "colour16.png", "colour16.tiff"):
        assert_reads_as(tmp_path / name, PICTURE)
    assert_reads_as(tmp_path / "alpha.png", np.where(is_item[..., None], PICTURE, 255))


def test_a_photo_past_the_limit_is_refused_before_it_is_decoded(tmp_path):
    Image.new("1", (12_000, 11_000)).save(tmp_path / "huge.png")
    with pytest.raises(TeasortError, match=r"huge\.png: larger than 120 megapixels"):
        read_photo(tmp_path / "huge.png")


@pytest.mark.parametrize("suffix", ["jpg", "png", "heic", "webp", "tiff", "bmp"])
@pytest.mark.parametrize("kept", [0, 0.01, 0.6])
def test_a_photo_that_is_cut_short_is_named(tmp_path, suffix, kept):
    IMAGE.resize((300, 200)).save(path := tmp_path / f"short.{suffix}")
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(TeasortError, match=rf"short\.{suffix}: "):
        read_photo(path)


def test_listing_goes_into_folders_and_passes_over_clutter(tmp_path):
    wanted = ["B.JPG", "deep/er/a.heic"]
    for name in (*wanted, "Thumbs.db", ".DS_Store", "._B.JPG", "__MACOSX/a.jpg", ".trash/a.jpg", "notes.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "deep" / "loop").symlink_to(tmp_path)
    assert list_photos(tmp_path) == [tmp_path / name for name in wanted]
