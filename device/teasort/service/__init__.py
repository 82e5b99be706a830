"""The configuration and the daemon."""
