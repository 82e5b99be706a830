"""Everything that runs on the sorter. Imports no training library."""
