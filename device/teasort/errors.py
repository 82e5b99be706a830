"""The one exception that users are meant to see."""


class TeasortError(Exception):
    """A fault that the user can mend. The message names the file or key, and the cause."""
