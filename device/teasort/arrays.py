"""Names for the kinds of array that pass between modules."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Picture: TypeAlias = NDArray[Any]  # (rows, columns, 3) uint8, in B, G, R order
Mask: TypeAlias = NDArray[Any]  # (rows, columns) uint8: 255 inside, 0 outside
