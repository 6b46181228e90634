"""Showing how far an export has come."""


class Progress:
    """Shows nothing. The command line has one that draws."""

    def begin(self, activity: str, total: int | None = None) -> None:
        """Start counting tasks for another activity."""

    def advance(self, count: int) -> None:
        """Count more tasks. Threads may call this at once."""
