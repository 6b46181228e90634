"""[[label_rules]] from the settings to each reader of labels. The rule's own cases are in tests/sql."""

import re
import shutil
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import pytest

import tasklake
from support.project import Project
from tasklake.emulator.server import Emulator
from tasklake.emulator.world import Usage, World
from tasklake.errors import UsageError
from tasklake.reports.options import parse_options
from tasklake.reports.reader import open_reader
from tasklake.settings import load_settings
from tasklake.storage import open_storage
from tasklake.terms.stated import named_terms

# 1,000 tokens are a dollar.
PRICES = "model,effective_from,input,cached_input,output\nflat,2026-01-01,1000,1000,1000\n"
TEAMS = {"growth": 4, "ads": 6}
RULES = """
[[label_rules]]
agent = "helpdesk"
label = "team="
set = "team=support"
since = 2026-11-01
[[label_rules]]
label = "team=support"
set = "centre=cc7"
"""


@pytest.fixture(scope="module")
def exported_lake(tmp_path_factory):
    """In November, search spends $1, an unlabelled tree of the helpdesk $2 + $4, and another unlabelled task $8."""
    world = World(now=datetime(2026, 11, 1, 2, tzinfo=UTC))
    with Emulator(world) as emulator:
        project = Project(world, emulator, tmp_path_factory.mktemp("ruled"))
        world.spend(world.create("s", "WORKING", model="flat", labels={"team": "search"}), 1000)
        world.spend(top := world.create("top", "WORKING", model="flat", agent="helpdesk"), 2000)
        world.spend(world.create("sub", "WORKING", model="flat", agent="coder", parent=top), 4000)
        world.spend(world.create("other", "WORKING", model="flat", agent="coder"), 8000)
        project.export()
    return project.lake


@pytest.fixture
def lake(exported_lake):
    return shutil.copytree(exported_lake, "lake")


def configure(lake, rest=RULES):
    Path("prices.csv").write_text(PRICES)
    Path("tasklake.toml").write_text(f'lake = "{lake}"\nprices = "prices.csv"\n{rest}')


def test_a_ruled_label_is_like_any_other_and_the_exported_ones_stay(cli, lake):
    configure(lake, f'{RULES}[[budgets]]\nname = "Centre"\nlabel = "centre=cc7"\nmonthly_usd = 10')
    assert cli("terms", "--apply").status == 0
    by_team = cli("report", "cost", "--by", "label:team", "--format=json").json
    assert {row["label_team"]: row["cost_usd"] for row in by_team} == {"search": 1, "support": 6, None: 8}
    chosen = cli("report", "cost", "--label", "centre=cc7", "--format=json")
    assert chosen.json[0]["cost_usd"] == 6 and "No task" not in chosen.err
    assert cli("report", "monthly-budgets", "--format=json").json[0]["spent_usd"] == 6
    assert "centre=cc7, team=support" in cli("show", "sub").out
    with tasklake.open() as opened:
        assert (len(opened.table("task_labels")), list(opened.table("labels")["value"])) == (5, ["search"])


def test_a_rule_that_matches_nothing_is_named_and_its_date_is_in_the_lakes_zone(cli, lake):
    configure(lake)
    assert cli("terms", "--apply").status == 0
    assert "label_rules" not in cli("report", "cost", "--by", "label:team", "--tz", "America/Los_Angeles").err
    configure(lake, f'tz = "America/Los_Angeles"\n{RULES}')
    assert cli("terms", "--apply").status == 0
    warning = "No task matches [[label_rules]] number 1, 2."
    assert warning in cli("report", "cost", "--by", "label:team").err


def test_a_reorganisation_splits_one_tasks_spend_at_its_date_in_every_report(new_project, cli):
    project = new_project(datetime(2026, 10, 20, tzinfo=UTC))
    world = project.world
    world.call_model(task := world.create("long", "WORKING", model="flat", labels={"team": "growth"}), Usage(4000))
    world.now = datetime(2026, 11, 1, tzinfo=UTC)
    world.call_model(task, Usage(6000))
    world.now = datetime(2026, 11, 20, tzinfo=UTC)
    project.export(events=True)
    budgets = "".join(f'[[budgets]]\nname = "{each}"\nlabel = "team={each}"\nmonthly_usd = 9\n' for each in TEAMS)
    configure(project.lake, f'{budgets}[[label_rules]]\nlabel = "team=growth"\nset = "team=ads"\nsince = 2026-11-01')
    assert cli("terms", "--apply").status == 0

    def total(name, column, **flags):
        return sum(row[column] or 0 for row in project.report(name, **flags))

    # Dates that cut a quarter of an hour make the reports read single calls.
    for dates in ({"since": "2026-10-01"}, {"since": "2026-09-30 10:07", "until": "2026-11-01 00:07"}):
        for name in ("cost", "cost-entries", "cost-changes", "statement"):
            rows = project.report(name, by="label:team", **dates)
            assert {row["label_team"]: row["cost_usd"] for row in rows} == TEAMS, name
        for team, cost in TEAMS.items():
            for name in ("cost", "cost-entries", "cost-changes", "spend-over-time"):
                assert total(name, "cost_usd", label=f"team={team}", **dates) == cost, name
    for team, cost in TEAMS.items():
        assert total("spend-per-subtask", "subtree_cost_usd", label=f"team={team}") == cost
        assert total("spend-per-subtask", "own_tokens", label=f"team={team}") == cost * 1000
        assert total("monthly-budgets", "spent_usd", since="2026-10-01", label=f"team={team}") == cost
        assert "No task" not in cli("report", "cost", f"--label=team={team}").err
    assert project.sql("select labels['team'] as team from task_facts") == [{"team": "ads"}]


def test_rules_travel_as_a_flows_parameters(lake):
    configure(lake)
    terms = load_settings().terms
    parameters = msgspec.json.decode(msgspec.json.encode(terms))
    Path("tasklake.toml").unlink()
    assert named_terms(load_settings(**parameters).terms)["label_rules"] == named_terms(terms)["label_rules"] != []


@pytest.mark.parametrize("rules", ["", RULES], ids=["no rules", "rules"])
def test_a_reader_works_out_no_rule_and_reads_only_the_tables_of_labels(cli, lake, rules):
    configure(lake, rules)
    assert cli("terms", "--apply").status == 0
    with open_reader(open_storage(lake), parse_options()) as reader:
        before = set(reader.runner.defined)
        reader.records("task_labels")
        assert set(reader.runner.defined) - before == {"labels", "inherited_labels", "ruled_labels"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('agent = "a"', "sets no label"),
        ('set = "team="', "sets no label"),
        ('set = "support"', "KEY=VALUE"),
        ('set = "team=a"\nlable = "team="', "Did you mean 'label'"),
        ('set = "team=a"\nsince = "7d"', "fixed date"),
        ('set = "team=a"\nsince = "2026-13-01"', "not a date"),
        ('set = "team=a"\ntz = "UTC"', "top of the file"),
    ],
)
def test_a_bad_rule_is_refused_by_its_number(text, cause):
    Path("tasklake.toml").write_text(f"{RULES}[[label_rules]]\n{text}")
    with pytest.raises(UsageError, match=re.escape(cause)) as refusal:
        named_terms(load_settings().terms)
    assert "[[label_rules]] number 3" in str(refusal.value)
