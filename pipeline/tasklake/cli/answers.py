"""The commands that give answers: `report`, `show`, `dashboard`, `alerts` and `sql`."""

import logging
import sys
from pathlib import Path
from typing import Any

import click

from tasklake.cli import options
from tasklake.errors import TasklakeError, UsageError
from tasklake.text import by_topic, counted

log = logging.getLogger(__name__)

# The headings of --help.
FLAG_TOPICS = {
    "Options": ("lake", "format", "output", "limit", "explain", "help"),
    "Filters and groups": ("since", "until", "month", "tz", "grain", "root", "agent", "label", "by"),
    "What if": ("prices", "default_model", "output_share", "discount", "regional_premium"),
}
EXAMPLES = """Try: tasklake sql "select job, sum(own_cost_usd) from task_facts group by 1"
"describe NAME" gives the columns of one, and "show tables" lists them all."""


class _ReportCommand(click.Command):
    """Also has the flags that single reports declare. They are looked up only when this command runs."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        from tasklake.reports.catalog import REPORTS
        from tasklake.reports.options import flag_of

        taken = {parameter.name for parameter in self.params}
        for name, flag in {name: flag for each in REPORTS.values() for name, flag in each.flags.items()}.items():
            if name not in taken:
                takers = ", ".join(each.name for each in REPORTS.values() if name in each.flags)
                kind: dict[str, Any] = {"metavar": flag.flag} if flag.flag else {"is_flag": True}
                self.params.append(
                    click.Option([flag_of(name)], default=None, help=f"For {takers}: {flag.meaning}", **kind)
                )
        return super().parse_args(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        flags = (each for each in self.get_params(ctx) if isinstance(each, click.Option))
        # The help option's own name differs between releases of Click.
        names = {each: "help" if "--help" in each.opts else each.name or "" for each in flags}
        records = {name: record for each, name in names.items() if (record := each.get_help_record(ctx))}
        for topic, named in by_topic(records, FLAG_TOPICS, "Flags of single reports").items():
            with formatter.section(topic):
                formatter.write_dl(list(named.values()))


@click.command(cls=_ReportCommand)
@click.argument("name", required=False)
@click.option(
    "--param", metavar="NAME=VALUE", multiple=True, help="For your own reports: The value of $NAME. Repeatable."
)
@options.together(options.lake, options.output, options.explain, options.filters, options.limit, options.pricing)
def report(
    name: str | None, lake: str | None, format: str | None, output: Path | None, explain: bool, **flags: Any
) -> None:
    """Show a report, or list the reports.

    Run it without NAME to see the question that each report answers. Rows go to stdout. The total goes to stderr, with
    a warning for whatever may move it by 1% or more.
    """
    from tasklake.graph.own import OwnGraph
    from tasklake.reports.catalog import find_report, list_of_reports

    storage, settings = options.opened(lake)
    if name is None:
        graph = OwnGraph(settings.sql_dir)
        click.echo(list_of_reports(graph))
        for reason in graph.left_out.values():
            log.warning(reason)
        return
    from tasklake.delivery.report import deliver_report
    from tasklake.render.destination import destination
    from tasklake.reports.options import report_options

    chosen = find_report(name, settings.sql_dir)
    asked, target = report_options(chosen, settings.reading, **flags), destination(format, output)
    notes = deliver_report(storage, chosen, asked, target, explain)
    options.print_notes(notes, explain, is_below_table=target.format == "table")


@click.command()
@click.argument("task")
@options.lake
@click.option("--format", type=click.Choice(("table", "json"), case_sensitive=False), help="[default: table]")
@click.option("--output", "-o", type=Path, metavar="FILE", help="Write here, not to stdout.")
@options.together(options.explain, options.tz, options.pricing)
def show(task: str, lake: str | None, format: str | None, output: Path | None, explain: bool, **flags: Any) -> None:
    """Show what one task was doing, on one screen.

    The screen has its place in its tree, its statuses, budget and goals, its cost by hour, the growth of its context,
    and its tools. TASK is the task's id or its full name.
    """
    from tasklake.delivery.commands import show_task
    from tasklake.render.destination import destination
    from tasklake.reports.options import parse_options

    (storage, settings), target = options.opened(lake), destination(format, output)
    if target.format not in ("table", "json"):
        raise UsageError(f"show writes no {target.format}. End --output in .json or .txt, or use `tasklake report`.")
    # By period, so that the notes speak of spend whose time is not known.
    chosen = parse_options(settings.reading, by="period", grain="hour", **flags)
    options.print_notes(show_task(storage, chosen, task, target), explain)


@click.command()
@click.option(
    "--output",
    "-o",
    type=Path,
    metavar="FILE",
    default="dashboard.html",
    show_default=True,
    help="The HTML file to write.",
)
@options.together(options.lake, options.filters, options.pricing)
def dashboard(lake: str | None, output: Path, **flags: Any) -> None:
    """Write one HTML page that works offline and can be mailed.

    It leads with the cost, the dearest team and the largest saving, and a closed month's charge. Then come budgets,
    alerts, changes, the dearest task trees and status over time. With --label, it holds no other team's figures.
    """
    from tasklake.delivery.dashboard import write_dashboard
    from tasklake.reports.options import parse_options

    storage, settings = options.opened(lake)
    options.print_notes(write_dashboard(storage, parse_options(settings.reading, **flags), output.expanduser()), False)
    log.info("Wrote %s.", output)


@click.command()
@click.option("--send", is_flag=True, help="Also send each new alert to every URL in the setting `notify`.")
@click.option("--test", is_flag=True, help="Only send a trial message to each URL. It needs no lake.")
@options.together(options.lake, options.output, options.explain, options.tz, options.pricing)
def alerts(
    send: bool, test: bool, explain: bool, lake: str | None, format: str | None, output: Path | None, **flags: Any
) -> None:
    """List what needs attention, as of the last export.

    Budgets and limits are among the lake's terms, and the URLs of `notify` are set in tasklake.toml. Exit 1 means
    that a delivery failed, or that the lake has no terms and those of the settings can't be read.
    """
    from tasklake.delivery.alerts import list_alerts, send_trial
    from tasklake.delivery.channels import channels_of
    from tasklake.render.destination import destination
    from tasklake.reports.options import parse_options
    from tasklake.settings import notify_urls

    if send and test:
        raise UsageError("Both --send and --test are given. Keep one.")
    (storage, settings), target = options.opened(lake), destination(format, output)
    chosen, channels = (
        parse_options(settings.reading, **flags),
        channels_of(notify_urls(settings), settings.terms.budgets),
    )
    if (send or test) and not channels:
        raise UsageError('There is nowhere to send to. Set notify = ["URL"] in tasklake.toml, or TASKLAKE_NOTIFY.')
    if test:
        errors = send_trial(channels)
        _finish(len(channels) - len(errors), errors)
        return
    notes, delivery, fault = list_alerts(storage, chosen, target, channels if send else None)
    options.print_notes(notes, explain)
    if delivery:
        _finish(delivery.message_count, delivery.errors)
    if fault:
        raise TasklakeError(f"{fault} Until it is mended, only the rules that need no price are applied.")


def _finish(message_count: int, errors: list[str]) -> None:
    log.info("Sent %s.", counted(message_count, "message") if message_count or errors else "nothing, as nothing is new")
    if errors:
        raise TasklakeError(" ".join(errors))


@click.command()
@click.argument("query", required=False)
@click.option("--file", "-f", type=Path, metavar="FILE", help="Read the query from a file.")
@click.option("--param", metavar="NAME=VALUE", multiple=True, help="The value of $NAME in the query. Repeatable.")
@options.together(options.lake, options.output, options.limit, options.tz, options.pricing)
def sql(
    query: str | None,
    file: Path | None,
    param: tuple[str, ...],
    lake: str | None,
    format: str | None,
    output: Path | None,
    **flags: Any,
) -> None:
    """Run a DuckDB query over the tables and reports.

    Give the query as QUERY, in --file or on stdin. It may only read. A report is a view whose name has underscores,
    such as spend_per_subtask. With no query, it lists the relations to start from.
    """
    (storage, settings), is_asked = options.opened(lake), bool(query or file)
    text = _query_text(query, file) if is_asked or not sys.stdin.isatty() else ""
    if not (is_asked or output or text.strip()):
        click.echo(_where_to_start())
        return
    from tasklake.delivery.commands import run_query
    from tasklake.render.destination import destination
    from tasklake.reports.options import parse_options

    chosen, target = parse_options(settings.reading, param=param, **flags), destination(format, output)
    options.print_notes(run_query(storage, chosen, text, target), is_explaining=False)


def _where_to_start() -> str:
    from tasklake.reports.catalog import FIRST_RELATIONS

    lines = [f"{name:<15} {text}" for name, text in FIRST_RELATIONS.items()]
    return "\n".join([*lines, "", EXAMPLES])


def _query_text(query: str | None, file: Path | None) -> str:
    if query and file:
        raise UsageError("Both a query and --file are given. Keep one.")
    if query and query.lower().endswith(".sql") and len(query.split()) == 1:
        file, query = Path(query), None
    if query and query != "-":
        return query
    try:
        return (file.read_bytes() if file else sys.stdin.buffer.read()).decode("utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise UsageError(f"{file or 'stdin'} can't be read as UTF-8 text: {error}. Check the file.") from None
