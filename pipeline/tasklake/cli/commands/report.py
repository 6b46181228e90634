"""`tasklake report`."""

import logging
from pathlib import Path
from typing import Any

import click

from tasklake.cli import options
from tasklake.cli.options import storage_of
from tasklake.text import by_topic

log = logging.getLogger(__name__)

# The headings of --help.
TOPICS = {
    "Options": ("lake", "format", "output", "limit", "explain", "help"),
    "Filters and groups": ("since", "until", "month", "tz", "grain", "root", "agent", "label", "by"),
    "What if": ("prices", "default_model", "output_share", "discount", "regional_premium"),
}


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
        for topic, named in by_topic(records, TOPICS, "Flags of single reports").items():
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
    from tasklake.settings import load_settings

    sql_dir = load_settings().sql_dir
    if name is None:
        graph = OwnGraph(sql_dir)
        click.echo(list_of_reports(graph))
        for reason in graph.left_out.values():
            log.warning(reason)
        return
    from tasklake.delivery.report import deliver_report
    from tasklake.render.destination import destination
    from tasklake.reports.options import report_options

    chosen = find_report(name, sql_dir)
    settings, target = report_options(chosen, **flags), destination(format, output)
    notes = deliver_report(storage_of(lake), chosen, settings, target, explain)
    options.print_notes(notes, explain, is_below_table=target.format == "table")
