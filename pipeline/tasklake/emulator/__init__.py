"""A simulated Tasks API on loopback, with a movable clock and its own record of the truth."""
