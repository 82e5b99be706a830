"""The starter model, installed as `teasort.models`."""
