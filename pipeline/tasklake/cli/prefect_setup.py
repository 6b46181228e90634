"""Getting Prefect ready for a command. Its settings are read on import, so this comes first."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from tasklake.errors import TasklakeError, UsageError

NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
}
TEMPORARY_SERVER = {
    "PREFECT_SERVER_EPHEMERAL_ENABLED": "true",
    # Its first start, which makes its database, can take longer than the usual 20 s.
    "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "120",
    # The command says the same more briefly.
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
    "PREFECT_SERVER_LOGGING_LEVEL": "CRITICAL",
}


@contextmanager
def prefect_ready(*, needs_server: bool = False) -> Iterator[None]:
    if not os.environ.get("PREFECT_API_URL") and not needs_server:
        os.environ.update(NO_TELEMETRY)
        os.environ.update(TEMPORARY_SERVER | os.environ)
    import httpx
    from prefect.client.orchestration import get_client
    from prefect.settings import get_current_settings

    url = get_current_settings().api.url
    if needs_server and not url:
        raise UsageError(
            "A schedule needs a Prefect server. Run `prefect server start`, and set "
            "PREFECT_API_URL=http://127.0.0.1:4200/api. Or run `tasklake export` from cron."
        )
    try:
        if url:
            with get_client(sync_client=True) as client:
                client.hello()
        yield
    except httpx.HTTPError as error:
        raise TasklakeError(
            f"The Prefect server failed ({type(error).__name__}). Check that it is running and that PREFECT_API_URL "
            "is right, or run `tasklake export --no-prefect`."
        ) from None
