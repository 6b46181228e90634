"""The failures that tasklake explains. Each message names the cause and the next step."""

# The subjects of failures that no run in the lake records. Each raises `export_failed` all the same.
SETTINGS, TERMS, BUSY_LAKE, EXPORT, OUTPUTS = "the settings", "the terms", "the lake", "the export", "the outputs"


class TasklakeError(Exception):
    """Something failed that is no bug: a server's fault, a damaged file, a busy lake."""

    exit_status = 1


class UsageError(TasklakeError):
    """An argument, a setting or a query is wrong."""

    exit_status = 2


class Undelivered(TasklakeError):
    """A service did not take a message. The tasks are safe, so an export's exit status stays as it is."""

    exit_status = 0


def is_interruption(error: BaseException) -> bool:
    """DuckDB drops what a signal's handler raises during a query, and raises a RuntimeError of its own."""
    return isinstance(error, RuntimeError) and "interrupted" in str(error).lower()


def as_failure(error: TasklakeError | OSError) -> TasklakeError:
    if isinstance(error, TasklakeError):
        return error
    return TasklakeError(f"{error}. Check the path, its permissions and the free space.")
