"""The pipeline's messages in the log of the flow run, each under the task run that gave it."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from prefect.context import FlowRunContext
from prefect.logging.handlers import APILogHandler

from tasklake.text import printable_lines


class _RunLog(APILogHandler):
    def __init__(self) -> None:
        super().__init__()
        self._flow_run_id = _current_run_id()

    def emit(self, record: logging.LogRecord) -> None:
        if (run_id := _current_run_id()) is None:  # From a thread of its own, such as the one that renews a lease.
            record = logging.makeLogRecord(vars(record) | {"flow_run_id": self._flow_run_id})
        if run_id in (None, self._flow_run_id):
            super().emit(record)

    def format(self, record: logging.LogRecord) -> str:
        return printable_lines(record.getMessage())


@contextmanager
def messages_in_run_log() -> Iterator[None]:
    log = logging.getLogger("tasklake")
    if not log.level:
        log.setLevel(logging.INFO)
    with ExitStack() as stack:
        (tasks := logging.getLogger("prefect.task_runs")).addFilter(_is_no_empty_traceback)
        stack.callback(tasks.removeFilter, _is_no_empty_traceback)
        # PREFECT_LOGGING_EXTRA_LOGGERS may have given it one already.
        if not any(type(each) is APILogHandler for each in log.handlers):
            log.addHandler(handler := _RunLog())
            stack.callback(log.removeHandler, handler)
        yield


def _is_no_empty_traceback(record: logging.LogRecord) -> bool:
    """Prefect logs a task that returns Failed twice, and the first time as if it had raised an exception."""
    return record.exc_info != (None, None, None)


def _current_run_id() -> object:
    context = FlowRunContext.get()
    return context.flow_run.id if context and context.flow_run else None
