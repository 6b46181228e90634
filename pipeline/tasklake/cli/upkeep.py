"""The commands that look after a lake: `status`, `check`, `rebuild` and `erase`."""

import logging
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tasklake.cli import options
from tasklake.errors import TasklakeError, UsageError
from tasklake.text import counted, printable

if TYPE_CHECKING:
    from tasklake.erasure import Plan

log = logging.getLogger(__name__)

OUT_OF_REACH = (
    "Out of reach: backups, old versions of a bucket's objects, outputs and dashboards already written, Prefect's "
    "artifacts, alerts already sent, and the task upstream."
)


@click.command()
@click.argument("parents", metavar="[SOURCE]...", nargs=-1)
@options.lake
@click.option(
    "--max-age",
    metavar="LENGTH",
    help="Exit with 1 if a source has had no successful run for this long, such as 2h.  [default: the setting max_age]",
)
@options.together(options.tz, options.output)
def status(
    parents: tuple[str, ...],
    lake: str | None,
    max_age: str | None,
    tz: str | None,
    format: str | None,
    output: Path | None,
) -> None:
    """Show how fresh the lake is.

    For each source (a location or an agent that you export), it shows the last successful run and the last error. It
    also shows what each wildcard's search found, how far the reading of events has come, and the latest closed month.
    If you name sources, --max-age checks only those.
    """
    from tasklake.delivery.status import show_status
    from tasklake.render.destination import destination
    from tasklake.reports.options import parse_options

    storage, settings = options.opened(lake, max_age=max_age)
    chosen = parse_options(settings.reading, tz=tz)
    if stale := show_status(storage, chosen, parents, settings.whereabouts(), destination(format, output)):
        from tasklake.api.names import how_to_exclude

        advice = f"Check the schedule. {how_to_exclude(stale)}".rstrip()
        raise TasklakeError(f"Stale, with no good run within {settings.max_age}: {', '.join(stale)}. {advice}")


@click.command()
@options.lake
def check(lake: str | None) -> int:
    """Check that the lake is whole and its sums agree.

    It tests each file's checksum, the log for gaps, closed months, each table's key, each tree's spend against the
    server's total, and the tables against the log. The last line says how your server reports the spend of subtasks.
    It changes nothing in the lake, and exits with 1 if a check fails.
    """
    from tasklake.reports.checks import run_checks

    results, ledgers = run_checks(options.opened(lake)[0])
    for result in results:
        click.echo(f"{'FAILED' if result.is_fault else 'note' if result.findings else 'ok':<8}{result.name}")
        rest = result.finding_count - len(result.findings)
        lines = [*result.findings, rest and f"and {rest:,} more", result.advice] if result.findings else []
        for line in filter(None, lines):
            click.echo(f"          {printable(str(line))}")
    if ledgers:
        click.echo(ledgers)
    return int(any(result.is_fault for result in results))


@click.command()
@options.lake
@click.option(
    "--skip-damaged",
    is_flag=True,
    help="Go on without damaged or missing files of the log, and name each. Damaged ones move to damaged/.",
)
def rebuild(lake: str | None, skip_damaged: bool) -> None:
    """Make every table again from the lake's log.

    Use it when `tasklake check` finds a damaged table, or the manifest is lost. It asks the API for nothing.
    """
    from tasklake.lake.rebuild import rebuild as rebuild_lake

    manifest = rebuild_lake(options.opened(lake)[0], skip_damaged=skip_damaged)
    log.info("Rebuilt the tables of %s.", counted(sum(file.rows for file in manifest.tables["tasks"].values()), "task"))


@click.command()
@click.argument("tasks", metavar="[TASK]...", nargs=-1)
@click.option(
    "--matching",
    metavar="TEXT",
    multiple=True,
    help="Also the tasks whose free text ever held this, in any letter case. - reads lines from stdin. Repeatable.",
)
@click.option("--subtree", is_flag=True, help="Also all tasks below them.")
@click.option("--yes", "-y", is_flag=True, help="Erase without asking.")
@options.lake
def erase(tasks: tuple[str, ...], matching: tuple[str, ...], subtree: bool, yes: bool, lake: str | None) -> None:
    """Remove tasks' free text from the lake, for good.

    That is their titles, summaries and all else that --no-text leaves out. Every figure stays. Without --yes it shows
    what it would erase, and asks on a terminal. With no TASK and no --matching, it applies the setting keep_text_days.
    """
    from tasklake.erasure import Request, open_plan
    from tasklake.reports.options import parse_options

    storage, settings = options.opened(lake)
    days = None if tasks or matching or subtree else settings.keep_text_days
    if not tasks and not matching and days is None:
        raise UsageError("Say what to erase: give tasks by id or name, or --matching TEXT.")
    request = Request(tasks, [text for each in matching for text in _texts(each)], subtree, days)
    with open_plan(storage, parse_options(settings.reading), request) as plan:
        _show(plan)
        if not plan.new_count and not plan.has_unfinished:
            click.echo("There is nothing to erase.")
        elif yes or _is_confirmed(plan):
            _tell(plan.carry_out())
        else:
            click.echo("Nothing was changed. Add --yes to erase, which can't be undone.")


def _texts(argument: str) -> list[str]:
    """Text that comes from stdin stays out of the shell's history and the list of processes."""
    if argument != "-":
        return [argument]
    data = sys.stdin.buffer.read()
    try:
        text = data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig")
    except UnicodeError:
        raise UsageError("The text on stdin is not UTF-8. Save it as UTF-8, with one text on each line.") from None
    return [line for line in text.splitlines() if line.strip()] or [""]


def _show(plan: "Plan") -> None:
    from tasklake.render.cells import readable
    from tasklake.render.tables import console_on, print_table

    if plan.new_count:
        click.echo(f"To erase: the free text of {counted(plan.new_count, 'task')}, in every version and every file.")
        columns = list(plan.preview[0])
        cells = [[readable(name, row[name]) for name in columns] for row in plan.preview]
        print_table(console_on(sys.stdout), columns, cells, [False] * len(columns))
    if unlisted := plan.new_count - len(plan.preview):
        click.echo(f"… and {unlisted:,} more.")
    if plan.erased_count:
        click.echo(f"Already erased: {counted(plan.erased_count, 'task')}.")
    if plan.has_unfinished:
        click.echo("An earlier erasure is not finished, and some of its text may still be in the lake.")
    if plan.places_left:
        log.warning("The text is also in what is no free text and stays: %s.", "; ".join(plan.places_left))


def _is_confirmed(plan: "Plan") -> bool:
    question = f"Erase the text of {counted(plan.new_count, 'task')} for good?" if plan.new_count else "Finish it?"
    try:
        return sys.stdin.isatty() and click.confirm(question, err=True)
    except click.Abort:
        return False


def _tell(count: int) -> None:
    click.echo(f"Erased the text of {counted(count, 'task')}." if count else "Every erasure is finished.")
    log.info(OUT_OF_REACH)
