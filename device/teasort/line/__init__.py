"""Belt position, tracking, routing and the pulse schedule. No I/O and no sleeping: time is an argument."""
