"""Whether a lake is fresh, and whether it is sound."""
