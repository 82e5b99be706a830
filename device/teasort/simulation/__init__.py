"""Rendered shoots, and a belt with gates and bins."""
