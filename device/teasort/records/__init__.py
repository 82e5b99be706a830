"""Lots, and what was in each."""
