"""The three published methods with their own comparisons, for `teasort-train compare`."""
