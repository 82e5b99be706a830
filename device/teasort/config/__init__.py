"""A line's settings: what they are, how they are checked, and their file."""
