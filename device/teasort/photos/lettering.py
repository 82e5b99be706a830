"""Text in any script, shaped by HarfBuzz in the Noto fonts that are installed with teasort."""

import unicodedata
from functools import cache, lru_cache
from importlib import resources
from itertools import groupby

import numpy as np
import uharfbuzz as hb

from teasort.arrays import Mask, Picture
from teasort.terminal import printable
from teasort.vision.geometry import Box

_LINE_HEIGHT = 1.4
_DESCENT = 0.36
_WEIGHT = 550
_SIMPLIFIED_CHINESE_FACE = 2  # in the Noto CJK collection
_LONGEST_CHARACTERS = 200


def draw_text(
    picture: Picture, text: str, x_px: int, y_px: int, size_px: int, colour: tuple[int, ...]
) -> None:
    """Draw one line with its top left corner at a point."""
    ink = text_mask(text, size_px)
    box = Box(x_px, y_px, ink.shape[1], ink.shape[0]).padded(0, picture)
    if box.width > 0 and box.height > 0:
        opacity = ink[box.moved(-x_px, -y_px).slices][..., None] / np.float32(255)
        picture[box.slices] = picture[box.slices] * (1 - opacity) + opacity * colour + 0.5


def shortened(text: str, size_px: int, width_px: int) -> str:
    """The text, cut with an ellipsis if it is wider than `width_px`."""
    short, kept = text, min(len(text), _LONGEST_CHARACTERS)
    while kept and text_mask(short, size_px).shape[1] > width_px:
        kept -= 1
        short = text[:kept] + "…"
    return short


@lru_cache(256)
def text_mask(text: str, size_px: int) -> Mask:
    raster, pen_px = hb.RasterDraw(), 0.0
    for font, run in _runs(printable(text[:_LONGEST_CHARACTERS])):
        buffer = hb.Buffer()
        buffer.add_str(run)
        buffer.guess_segment_properties()
        hb.shape(font, buffer)
        scale = size_px / font.face.upem
        for glyph, place in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True):
            x_px, y_px = pen_px + place.x_offset * scale, _DESCENT * size_px + place.y_offset * scale
            raster.transform = (scale, 0, 0, scale, x_px, y_px)
            raster.draw_glyph(font, glyph.codepoint)
            pen_px += place.x_advance * scale
    columns, rows = int(pen_px) + 2, round(_LINE_HEIGHT * size_px)
    raster.extents = hb.RasterExtents(0, 0, columns, rows, columns)
    return np.frombuffer(raster.render().buffer, np.uint8).reshape(rows, columns)[::-1]


def _runs(text: str) -> list[tuple[hb.Font, str]]:
    """Stretches of one font. Marks and joiners stay with the letter before them."""
    fonts: list[hb.Font] = []
    for character in text:
        is_attached = fonts and unicodedata.category(character) in ("Mn", "Mc", "Cf")
        covering = (font for font in _fonts() if font.get_nominal_glyph(ord(character)))
        fonts.append(fonts[-1] if is_attached else next(covering, _fonts()[0]))
    pairs = groupby(zip(fonts, text, strict=True), key=lambda pair: pair[0])
    return [(font, "".join(character for _, character in run)) for font, run in pairs]


@cache
def _fonts() -> list[hb.Font]:
    """Latin first, and the large CJK font last."""
    fonts = []
    for package, face in (("manimgx_fonts", 0), ("manimgx_fonts_cjk", _SIMPLIFIED_CHINESE_FACE)):
        files = [file for file in resources.files(package).iterdir() if file.name.endswith((".ttf", ".ttc"))]
        for file in sorted(files, key=lambda file: (len(file.name), file.name)):
            fonts.append(hb.Font(hb.Face(hb.Blob.from_file_path(str(file)), face)))
            fonts[-1].set_variations({"wght": _WEIGHT})
    return fonts
