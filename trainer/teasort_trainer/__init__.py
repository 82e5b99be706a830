"""Fits models on a laptop and exports them as bundles for `teasort`."""
