"""One colour for each grade, the same in every picture."""

from collections.abc import Sequence

REFUSED = (105, 105, 105)

# B, G, R. None is leaf green, and each is dark enough to carry white text.
_COLOURS = (
    (178, 114, 0),
    (0, 94, 213),
    (150, 50, 170),
    (30, 60, 120),
    (125, 135, 0),
    (60, 30, 200),
    (160, 60, 70),
    (0, 130, 160),
)


def grade_colour(grade: str | None, classes: Sequence[str]) -> tuple[int, int, int]:
    return REFUSED if grade is None else _COLOURS[classes.index(grade) % len(_COLOURS)]
