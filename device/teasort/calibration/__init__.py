"""`teasort calibrate`: measure a line with an operator's help. docs/commissioning.md has the method."""
