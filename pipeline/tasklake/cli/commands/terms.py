"""`tasklake terms`."""

import sys

import click

from tasklake.cli import options
from tasklake.cli.options import storage_of


@click.command()
@options.lake
@click.option("--apply", is_flag=True, help="Make the lake's terms those of the settings, and price the lake again.")
def terms(lake: str | None, apply: bool) -> None:
    """Show the lake's prices, rules and budgets, and how the settings differ.

    The terms are all that decides a dollar, its month or who pays it. You write them in tasklake.toml, an export
    records them in the lake, and every reader uses the lake's. This shows what the settings would move for each
    month and payer. With --apply, a term that the settings leave out goes back to its default.
    """
    from tasklake.finance.terms_screen import apply_terms, show_terms
    from tasklake.render.terminal import console_on
    from tasklake.settings import load_settings

    (apply_terms if apply else show_terms)(console_on(sys.stdout), storage_of(lake), load_settings())
