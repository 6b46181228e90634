"""Through exports, new terms, closes, reopenings and rebuilds, every reader gives the same dollars from any folder."""

import json
import os
import random
import re
from collections import Counter
from contextlib import chdir
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import duckdb
import openpyxl
import pyarrow.parquet as pq
import pytest

import tasklake
from support.months import PRO, at, spend

ZONE = ZoneInfo("America/Los_Angeles")
TEAMS = ("search", "growth", None)
STEPS = ("export", "apply", "reopen", "rebuild")
CALL_USD = Decimal("0.225")
OUTPUTS = """
[[outputs]]
report = "cost"
by = "label:team"
path = "cost.json"

[[outputs]]
report = "charges"
month = "2026-11"
path = "teams/{label:team}.json"
"""


@dataclass
class Truth:
    """What was spent and which terms were recorded, kept apart from the product."""

    calls: list = field(default_factory=list)
    percent: int = 0
    discount_from: date = date(2026, 11, 1)
    is_growth_ads: bool = False
    allocate: str = "none"

    def change_terms(self, dice):
        self.percent = dice.choice([each for each in (10, 20, 50) if each != self.percent])
        self.discount_from = dice.choice([date(2026, 11, 1), date(2026, 12, 1)])
        self.is_growth_ads, self.allocate = not self.is_growth_ads, dice.choice(["proportional", "even"])

    @property
    def settings(self):
        rule = '[[label_rules]]\nlabel = "team=growth"\nset = "team=ads"\n' * self.is_growth_ads
        return (
            f'tz = "{ZONE.key}"\ndiscount = "{self.percent}% from {self.discount_from}"\nallocate = "{self.allocate}"\n'
            f'{rule}[[budgets]]\nname = "all"\nmonthly_usd = 0.01\n'
        )

    def cost_by_team_and_day(self):
        sums = Counter()
        for task, moment in self.calls:
            team, day = task.labels.get("team"), moment.astimezone(ZONE).date()
            paid = 100 - self.percent * (day >= self.discount_from)
            sums["ads" if team == "growth" and self.is_growth_ads else team, day] += CALL_USD * paid / 100
        return sums


def summed(pairs):
    sums = Counter()
    for key, amount in pairs:
        sums[key] += Decimal(str(amount))
    return {key: amount for key, amount in sums.items() if amount}


def cents(amount):
    return amount.quantize(Decimal("0.01"), ROUND_HALF_UP)


def read_json(path):
    return json.loads(Path(path).read_text(), parse_float=Decimal)


def work(world, truth, dice):
    """Two days of calls, some close to midnight in either zone, and a task that changes its team."""
    for _ in range(6):
        world.advance(hours=dice.choice([5, 7, 11]))
        team = dice.choice(TEAMS)
        task = world.create(status="WORKING", model=PRO, labels={"team": team} if team else {})
        spend(world, task, calls := dice.randint(1, 9))
        truth.calls += [(task, world.now)] * calls
        world.set_status(task, "COMPLETED")
    world.update(dice.choice(list(world.tasks.values())), labels={"team": dice.choice(TEAMS[:2])})
    world.advance(hours=1)


def check_cost(cli, held, expected):
    by_team, total = summed((team, usd) for (team, _), usd in expected.items()), sum(expected.values())
    rows = cli("report", "cost", "--by", "label:team", "--by", "period", "--format=csv").csv
    assert summed(((r["label_team"] or None, date.fromisoformat(r["period"])), r["cost_usd"]) for r in rows) == expected
    query = "select labels['team'] as team, sum(own_cost_usd) as usd from task_facts group by all"
    assert summed((row["team"] or None, row["usd"]) for row in cli("sql", query, "--format=csv").csv) == by_team
    assert tasklake.open().report("statement").cost_usd.sum() == pytest.approx(float(total))
    assert held.sql("select sum(cost_usd) from priced_entries").iloc[0, 0] == float(total)
    alerts = [row for row in cli("alerts", "--format=csv").csv if row["rule"] == "budget"]
    december = sum(usd for (_, day), usd in expected.items() if day.month == 12)
    assert december in [Decimal(row["amount_usd"]) for row in alerts]
    assert cli("dashboard").status == 0
    assert re.search(r'id="total-cost"[^>]*>([^<]*)', Path("dashboard.html").read_text())[1] == f"${cents(total)}"
    if Path("tasklake.toml").exists():
        assert cli("outputs").status == 0
        assert summed((row["label_team"], row["cost_usd"]) for row in read_json("cost.json")) == by_team


def check_charges(cli, expected):
    """Of November. Search has a page of its own, and with outputs every team has a file."""
    rows = cli("report", "charges", "--month", "2026-11", "--format=csv").csv
    assert summed((row["payer"] or None, row["amount"]) for row in rows) == expected
    cli("report", "statement", "--month", "2026-11", "--output", "book.xlsx")
    sheet = list(openpyxl.load_workbook("book.xlsx")["Summary"].values)
    body = sheet[[row[:2] for row in sheet].index(("Team", "Charge")) + 1 : -1]
    assert summed((None if row[0] == "(no team)" else row[0], row[1]) for row in body) == expected
    cli("dashboard", "--month", "2026-11", "--label", "team=search")
    assert re.findall(r'data-label="charge">([^<]*)', Path("dashboard.html").read_text()) == [
        f"${cents(expected['search'])}"
    ]
    files = {file.stem: read_json(file) for file in Path().glob("teams/*.json")}
    amounts = ((None if team == "(no team)" else team, row["amount"]) for team, rows in files.items() for row in rows)
    assert summed(amounts) == (expected if Path("tasklake.toml").exists() else {})


@pytest.mark.parametrize("seed", range(27, 27 + int(os.environ.get("HISTORY_SEEDS", "1"))))
def test_every_reader_gives_the_same_dollars_after_each_step(project, cli, monkeypatch, seed):
    dice, world, lake, truth = random.Random(seed), project.world, project.lake, Truth()
    monkeypatch.setenv("TASKLAKE_LAKE", str(lake))
    for folder in ("job", "bare", "older"):
        Path(folder).mkdir()
    Path("older/tasklake.toml").write_text(f'tz = "Asia/Tokyo"\ndiscount = "75%"\ncharge_by = "agent"\n{OUTPUTS}')

    def run(*command):
        Path("job/tasklake.toml").write_text(truth.settings)
        with chdir("job"):
            result = cli(*command)
        assert result.status == 0, result.err

    world.now = at(11, 28)
    while world.now < at(12, 1) + timedelta(days=1):
        work(world, truth, dice)
    run(*project.export_command, "--events")
    run("views")
    held, frozen = tasklake.open(lake), None
    for step in ["close", *dice.sample(STEPS, len(STEPS)), "close", "apply"]:
        if step in ("export", "apply"):
            truth.change_terms(dice)
        if step == "export":
            work(world, truth, dice)
            run(*project.export_command, "--events")
        elif step == "close":
            shown = cli("report", "charges", "--month", "2026-11", "--format=csv").csv
            frozen = summed((row["payer"] or None, row["amount"]) for row in shown)
            november = sum(usd for (_, day), usd in truth.cost_by_team_and_day().items() if day.month == 11)
            assert sum(frozen.values()) == cents(november)
            run("close", "2026-11")
        elif step == "reopen":
            run("close", "2026-11", "--reopen")
            frozen = None
        else:
            run(*{"apply": ["terms", "--apply"], "rebuild": ["rebuild"]}[step])

        expected = truth.cost_by_team_and_day()
        rows = pq.read_table(lake / "tables/task_costs").to_pylist()
        assert summed(((dict(row["labels"]).get("team"), row["day"]), row["cost_usd"]) for row in rows) == expected
        rows = pq.read_table(lake / "tables/closed_charges").to_pylist()
        assert summed((row["payer"], row["amount"]) for row in rows) == (frozen or {})
        with duckdb.connect("job/tasklake.duckdb", read_only=True) as views:
            by_day = views.execute("select period, cost_usd from spend_over_time").fetchall()
            assert summed(by_day) == summed((day, usd) for (_, day), usd in expected.items())
        for folder in ("bare", "older"):
            with chdir(folder):
                check_cost(cli, held, expected)
                if frozen:
                    check_charges(cli, frozen)
    assert cli("check").status == 0
