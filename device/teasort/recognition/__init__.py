"""Heads that run in numpy, refusal, and the model bundle."""
