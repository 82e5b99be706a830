"""Sizes past which input is refused. Each is well above real use; docs/troubleshooting.md lists them."""

MOST_MEGAPIXELS = 120
MOST_UNPACKED_MB = 256  # of a bundle
MOST_CLASSES = 200
MOST_ITEMS = 2000  # in a photo, or in one search of the belt
