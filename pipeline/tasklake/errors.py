"""The failures that tasklake explains. Each message names the cause and the next step."""


class TasklakeError(Exception):
    """Something failed that is no bug: a server's fault, a damaged file, a busy lake."""

    exit_status = 1


class UsageError(TasklakeError):
    """An argument, a setting or a query is wrong."""

    exit_status = 2
