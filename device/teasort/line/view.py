"""Between the camera's pixels and the belt's millimetres."""

from dataclasses import dataclass

from teasort.arrays import Picture
from teasort.line.layout import Direction, Footprint
from teasort.vision.geometry import Box


@dataclass(frozen=True)
class View:
    """Boxes are in the pixels of `crop`."""

    frame_px: tuple[int, int]  # width, height
    mm_per_px: float
    belt_width_mm: float
    direction: Direction = "down"
    offset_mm: float = 0.0  # of the belt's middle from the frame's, to the right or downwards
    skew_mm: float = 0.0  # how far the belt moves while a rolling shutter reads the frame

    @property
    def is_sideways(self) -> bool:
        return self.direction in ("left", "right")

    @property
    def length_px(self) -> int:
        return self.frame_px[0 if self.is_sideways else 1]

    @property
    def length_mm(self) -> float:
        return self.length_px * self.mm_per_px

    @property
    def frame_across_px(self) -> int:
        return self.frame_px[1 if self.is_sideways else 0]

    @property
    def belt_px(self) -> int:
        return min(round(self.belt_width_mm / self.mm_per_px), self.frame_across_px)

    @property
    def belt_start_px(self) -> int:
        spare_px = self.frame_across_px - self.belt_px
        return min(max(spare_px // 2 + round(self.offset_mm / self.mm_per_px), 0), spare_px)

    @property
    def along_mm_per_px(self) -> float:
        """A rolling shutter stretches a belt that runs with it, and squeezes one that runs against it."""
        return self.mm_per_px + {"down": -1, "up": 1}.get(self.direction, 0) * self.skew_mm / self.length_px

    def crop(self, frame: Picture) -> Picture:
        """The belt alone, without a copy."""
        belt = slice(self.belt_start_px, self.belt_start_px + self.belt_px)
        return frame[belt] if self.is_sideways else frame[:, belt]

    def window(self, near_mm: float, far_mm: float) -> Box:
        """The full width of the belt, between two distances from the edge where it leaves the view."""
        near_px, far_px = (
            min(max(round(mm / self.mm_per_px), 0), self.length_px) for mm in (near_mm, far_mm)
        )
        start_px = self.length_px - far_px if self.direction in ("down", "right") else near_px
        if self.is_sideways:
            return Box(start_px, 0, far_px - near_px, self.belt_px)
        return Box(0, start_px, self.belt_px, far_px - near_px)

    def locate(self, x_px: float, y_px: float, position_mm: float) -> tuple[float, float]:
        """The mark of a point in the picture, and its distance across the belt."""
        along_px, across_px = (x_px, y_px) if self.is_sideways else (y_px, x_px)
        to_exit_px = self.length_px - along_px if self.direction in ("down", "right") else along_px
        position_mm += self.skew_mm * (y_px / self.frame_px[1] - 0.5)
        return position_mm + to_exit_px * self.mm_per_px, across_px * self.mm_per_px

    def footprint(self, box: Box, position_mm: float) -> Footprint:
        first_mm, left_mm = self.locate(box.x, box.y, position_mm)
        second_mm, right_mm = self.locate(box.right, box.bottom, position_mm)
        return Footprint(min(first_mm, second_mm), max(first_mm, second_mm), left_mm, right_mm)

    def box(self, footprint: Footprint, position_mm: float) -> Box:
        """Where a footprint shows at a position of the belt. It is empty once that has left the view."""
        along = self.window(footprint.lead_mm - position_mm, footprint.tail_mm - position_mm)
        left_px, right_px = (round(mm / self.mm_per_px) for mm in (footprint.left_mm, footprint.right_mm))
        if self.is_sideways:
            return along._replace(y=left_px, height=right_px - left_px)
        return along._replace(x=left_px, width=right_px - left_px)
