"""The command line: a thin layer over the pipeline. Commands import what they need when they run, so help is quick."""

import atexit
import gc
import logging
import os
import signal
import sys
import zoneinfo
from typing import NoReturn

import click

from tasklake.cli import answers, fetching, finance, trying, upkeep
from tasklake.errors import TasklakeError, UsageError, is_interruption
from tasklake.text import by_topic, printable_lines

INTERRUPTED = 130
# The headings of --help. A command that none names comes last.
TOPICS = {
    "Try it": ("demo", "emulate"),
    "Get tasks": ("export", "schedule", "import"),
    "Get answers": ("report", "show", "dashboard", "alerts", "sql"),
    "Share the figures": ("terms", "close", "outputs", "views", "ddl"),
    "Look after the lake": ("status", "check", "rebuild", "erase"),
}


class _Commands(click.Group):
    def by_topic(self) -> dict[str, dict[str, click.Command]]:
        return by_topic(self.commands, TOPICS, "Other commands")

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for topic, named in self.by_topic().items():
            with formatter.section(topic):
                # With no limit, click wraps a long summary and does not cut it.
                formatter.write_dl(
                    [(n.ljust(width), each.get_short_help_str(sys.maxsize)) for n, each in named.items()]
                )


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="tasklake")
def tasklake() -> None:
    """Export Google Agent Platform tasks to Parquet, and report on spend, cost and status.

    Start with `tasklake demo`, which needs no account. `tasklake COMMAND --help` explains one command. Settings such
    as the lake, the time zone and the prices can also go in tasklake.toml, or in TASKLAKE_* variables.

    The exit status is 0 on success, 1 on failure and 2 on wrong usage. It is 3 if an export or import finished, but
    had to set aside records that it could not read.
    """


for _module in (trying, fetching, answers, finance, upkeep):
    for _command in vars(_module).values():
        if isinstance(_command, click.Command):
            tasklake.add_command(_command)


class _ToStderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, because a progress bar swaps the stream to draw below what is printed.
        print(printable_lines(record.getMessage()), file=sys.stderr)


def main() -> NoReturn:
    # Looking for garbage among the modules, while they load and again at the exit, took an eighth of a report's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    log = logging.getLogger("tasklake")
    log.handlers, log.propagate = [_ToStderr()], False
    log.setLevel(logging.INFO)
    zoneinfo.reset_tzpath([])  # Show times by the rules of the tzdata package, as `parse_zone` reads them.
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that a scheduler's stop saves progress too.
    try:
        if any("\udc80" <= character <= "\udcff" for character in "".join(sys.argv[1:])):
            raise UsageError("An argument is not valid UTF-8. Check the encoding of the terminal or the script.")
        # Not `tasklake.main()`, which would turn a closed pipe and Ctrl-C into failures.
        with tasklake.make_context("tasklake", sys.argv[1:]) as context:
            status = tasklake.invoke(context)
        sys.stdout.flush()
    except click.exceptions.Exit as done:
        status = done.exit_code
    except click.ClickException as error:
        error.show()
        status = error.exit_code
    except TasklakeError as error:
        log.error("Error: %s", error)
        status = error.exit_status
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 0
    except OSError as error:
        log.error("Error: %s. Check the path, its permissions and the free space.", error)
        status = 1
    except (KeyboardInterrupt, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not is_interruption(error):
            raise
        log.error("Interrupted. The lake holds its last finished run, and the next export goes on from there.")
        status = INTERRUPTED
    sys.exit(status or 0)
