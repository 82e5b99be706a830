"""Watching a line: the status page, the metrics, and their twins in a terminal."""
