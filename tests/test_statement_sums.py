"""Whatever happens to a project and its prices, statements add up to `report cost` and charges to their invoices, and
closed ones never change. More seeds: HISTORY_SEEDS=20 pytest tests/test_statement_sums.py
"""

import os
import random
from collections import defaultdict
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from tasklake.emulator.world import Usage
from tasklake.finance.charges import charges_in, key_of
from tasklake.finance.statements import prepare_charges
from tasklake.reports.options import parse_options
from tasklake.reports.reader import open_reader
from tasklake.storage import open_storage

ZONE = "Asia/Kathmandu"
# The second runs in another location than its task's.
MODELS = (
    "gemini-2.5-pro",
    "projects/p/locations/global/publishers/google/models/gemini-2.5-flash",
    "house-model",
    None,
)
LABELS = ({}, {"team": "search"}, {"team": "payments"}, {"team": "search", "env": "prod"}, {"env": "dev"})
# Any coarser grouping is a sum of the first. The others look at less, and so take the statement's shortcuts.
QUESTIONS = (
    {"by": "task,root,agent,model,project,location,status,period,label:team,label:env", "grain": "hour"},
    {"by": "task", "root": "middle"},
    {"by": "status", "label": ["team=search", "env="], "agent": "coder"},
)
# July comes before the first close, and October is skipped.
ENDS = {"2026-08": (2026, 9, 1), "2026-09": (2026, 10, 3), "2026-11": (2026, 12, 2)}
INVOICES = ("100.01 EUR", "7777 JPY", "12.345 KWD", "55.55 CHF")
FIGURES = ("tokens", "cost_usd", "unpriced_tokens", "estimated_usd")


def grow(world, chance):
    parent = chance.choice([None, *world.tasks.values()])
    fields = {"agent": chance.choice(["coder", "writer"]), "model": chance.choice(MODELS)}
    world.create(status="WORKING", parent=parent, labels=dict(chance.choice(LABELS)), **fields)


def move(world, task, parent):
    if task.parent:
        task.parent.children.remove(task)
    if parent:
        parent.children.append(task)
    world.update(task, parent=parent)


def live_a_while(world, chance, until):
    for _ in range(3):
        grow(world, chance)
    for _ in range(14):
        world.now += (until - world.now) * chance.random() / 5
        task = chance.choice([task for task in world.tasks.values() if not task.deleted_at])
        world.call_model(task, Usage(chance.randrange(1000, 300_000), 500, chance.randrange(9000), 7))
        world.spend(task, chance.choice([0, 0, 12_345]))
    world.now = until
    tasks = [task for task in world.tasks.values() if not task.deleted_at]
    world.update(chance.choice(tasks), labels=dict(chance.choice(LABELS)))
    world.update(chance.choice(tasks), agent="coder", model=chance.choice(MODELS))
    world.set_status(chance.choice(tasks), "COMPLETED")
    moved = chance.choice(tasks[1:])
    move(world, moved, chance.choice([None, *(task for task in tasks if task not in moved.subtree())]))
    world.delete(chance.choice(tasks[3:]))


def sums(rows, groups):
    totals = defaultdict(lambda: [0] * len(FIGURES))
    for row in rows:
        key = tuple(row[name] for name in groups)
        totals[key] = [total + (row[name] or 0) for total, name in zip(totals[key], FIGURES, strict=True)]
    return {key: figures for key, figures in totals.items() if any(figures)}


class History:
    """The operations of a lake's users, and what must hold after each."""

    def __init__(self, project, cli, chance):
        self.project, self.cli, self.chance = project, cli, chance
        self.invoices, self.frozen = {}, {}
        self.terms = {"tz": ZONE, "allocate": chance.choice(["even", "proportional"])}

    def record(self, **changes):
        self.terms |= changes
        self.project.record(**self.terms)

    def new_rate(self):
        self.record(discount=f"{self.chance.randrange(1, 50)}%", default_model=("gemini-2.5-flash",))

    def new_rule(self):
        since = f"2026-{self.chance.randrange(7, 10):02}-15"
        rule = {"label": self.chance.choice(["team=", "team=search"]), "set": "team=ruled", "since": since}
        self.record(label_rules=(rule,))

    def close(self, month, invoice):
        flags = ["--invoice", invoice, "--yes"] if invoice else []
        result = self.cli("close", month, "--lake", self.project.lake, "--allow-unpriced", *flags)
        assert result.status == 0, result.err
        self.invoices[month] = invoice

    def close_again(self):
        month = max(self.invoices)
        assert self.cli("close", "--reopen", month, "--lake", self.project.lake).status == 0
        self.frozen = {key: rows for key, rows in self.frozen.items() if key[1] != month}
        self.close(month, self.chance.choice(INVOICES))

    def assert_unchanged(self, question, rows):
        for month in self.invoices:
            closed = [row for row in rows if row["month"] == month]
            assert all(row["is_closed"] for row in closed)
            assert closed == self.frozen.setdefault((str(question), month), closed)

    def assert_charges_add_up(self):
        rows = self.project.report("charges", by="label:team,agent")
        self.assert_unchanged("charges", rows)
        totals = defaultdict(Decimal)
        for row in (row for row in rows if row["currency"] != "USD"):
            totals[row["month"], row["currency"]] += row["amount"] or 0
        invoices = {(month, text[-3:]): Decimal(text[:-4]) for month, text in self.invoices.items() if text}
        assert {key: total for key, total in totals.items() if total} == invoices
        self.assert_parts_add_up(["label:team", "agent"], rows)

    def assert_parts_add_up(self, by, rows):
        with open_reader(open_storage(self.project.lake), parse_options(by=by)) as reader:
            charges = charges_in(prepare_charges(reader).records("charge_parts"), by)
        parts = {(each.month, each.key, each.currency): (each.amount, each.corrected) for each in charges}
        assert parts == {
            (row["month"], key_of(by, row), row["currency"]): (row["amount"], row["correction_amount"]) for row in rows
        }

    def assert_statements_add_up(self, question):
        cost = self.project.report("cost", **question)
        statements = self.project.report("statement", tz="America/Lima", **question)
        names = list(statements[0]) if statements else []
        groups = [name for name in names[2 : names.index("tokens") if names else 0] if not name.endswith("title")]
        assert sums(statements, groups) == sums(cost, groups)
        self.assert_unchanged(question, statements)
        return statements


@pytest.mark.parametrize("seed", range(1, 1 + int(os.environ.get("HISTORY_SEEDS", "1"))))
def test_statements_and_charges_add_up_and_closed_ones_never_change(new_project, cli, seed):
    project, chance = new_project(datetime(2026, 7, 20, tzinfo=UTC)), random.Random(seed)
    world, history = project.world, History(project, cli, chance)
    top = world.create("top", "WORKING", model=MODELS[0], labels={"team": "search"}, agent="coder")
    leaf = world.create("leaf", "WORKING", model=MODELS[1], parent=world.create("middle", "WORKING", parent=top))
    changes = chance.sample([history.new_rate, history.new_rule, history.close_again], 3)
    invoices = chance.sample([None, *chance.sample(INVOICES, 2)], 3)
    live_a_while(world, chance, datetime(2026, 8, 29, tzinfo=UTC))
    project.export()
    history.record()
    world.spend(leaf, 1000)
    for number, (month, end) in enumerate(ENDS.items()):
        live_a_while(world, chance, datetime(*end, tzinfo=UTC))
        if number:  # Chance alone may move no task that has frozen spend.
            move(world, leaf, None if leaf.parent else top)
        # Events come late, and date older spend anew.
        project.export(events=number > 0, full=True)
        for question in QUESTIONS if number else ():
            history.assert_statements_add_up(question)
        history.close(month, invoices[number])
        history.assert_charges_add_up()
        changes[number]()
    history.assert_charges_add_up()
    statements = history.assert_statements_add_up(QUESTIONS[0])
    assert {row["location"] for row in statements} == {"global", "us-central1"}
    assert {row["cause"] for row in statements} >= {"usage", "label", "parent"}
