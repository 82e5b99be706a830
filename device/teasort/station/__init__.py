"""A camera, a sorter and gates, put together from settings. The daemon and the simulator share this."""
