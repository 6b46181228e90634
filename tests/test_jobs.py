"""Jobs, from an export to the screen, and the demo's answers that once misled. Single rules are in tests/sql."""

import random
import statistics
from datetime import UTC, datetime
from pathlib import Path

import pytest

import tasklake
from support.project import contents, every_byte, report, sql
from tasklake.emulator.world import Usage
from tasklake.reports.catalog import REPORTS, public_tables

PRO = "gemini-2.5-pro"


def spend(world, task, usd):
    """A million tokens of output cost $10."""
    world.call_model(task, Usage(0, output=usd * 100_000))


def total(rows, column="cost_usd"):
    return sum(row[column] or 0 for row in rows)


@pytest.mark.parametrize("runs_are_subtasks", [True, False])
@pytest.mark.parametrize("no_text", [True, False])
def test_templates_runs_with_their_subtasks_have_the_figures_of_the_emulators_record(
    new_project, runs_are_subtasks, no_text
):
    project, dice = new_project(runs_are_subtasks=runs_are_subtasks), random.Random(3)
    world, costs, successes = project.world, [], []
    template = world.create("nightly", "IDLE", agent="triager", title="Digest", cron="0 2 * * *")
    for _ in range(12):
        run = world.mint_run(template, title="Digest run", model=PRO)
        amounts = [dice.randint(1, 9) for _ in range(dice.randint(1, 3))]
        below = run
        for amount in amounts:
            spend(world, below, amount)
            below = world.create(parent=below, title="Step", agent="helper", model=PRO, status="COMPLETED")
        costs.append(sum(amounts))
        successes.append(dice.random() < 0.7)
        world.set_status(run, "COMPLETED" if successes[-1] else "FAILED")
    project.export(events=True, no_text=no_text)

    (row,) = project.report("jobs")
    names = [["Digest run", "triager"], ["Digest", "nightly"]]
    assert (row["job"], row["run_count"], row["cost_usd"]) == (names[runs_are_subtasks][no_text], 12, sum(costs))
    per_success = sum(costs) / sum(successes)
    spread = statistics.stdev(cost - per_success * won for cost, won in zip(costs, successes, strict=True))
    expected = {
        "success_rate": sum(successes) / 12,
        "median_cost_usd": statistics.median(costs),
        "cost_per_success_usd": per_success,
        "margin_usd": 2 * spread * 12**0.5 / sum(successes),
    }
    assert {name: float(row[name]) for name in expected} == pytest.approx(expected)
    tops = project.sql("select subtree_cost_usd from task_facts where task_key = run_key")
    assert sorted(each["subtree_cost_usd"] for each in tops) == sorted(costs)


def test_job_follows_a_rule_and_an_erased_title_leaves_the_rows_of_its_subtasks(project, cli):
    world = project.world
    root = world.create("root", "WORKING", title="Acquire Initech", agent="buyer", model=PRO)
    spend(world, world.create("step", "COMPLETED", parent=root, title="Step", model=PRO), 3)
    project.export(events=True)
    assert project.by_id("task_facts", "job") == {"root": "Acquire Initech", "step": "Acquire Initech"}
    project.record(label_rules=[{"agent": "buyer", "set": "job=deals"}])
    assert [(row["job"], row["cost_usd"]) for row in project.report("cost", by="job")] == [("deals", 3)]
    project.record()

    assert cli("erase", "root", "--yes", "--lake", project.lake).status == 0
    assert project.by_id("task_facts", "job") == {"root": "buyer", "step": "buyer"}
    assert project.by_id("task_facts", "title")["step"] == "Step"
    assert b"Initech" not in every_byte(project.lake)
    erased = contents(project.lake, ["task_facts"])
    assert cli("rebuild", "--lake", project.lake).status == 0
    assert contents(project.lake, ["task_facts"]) == erased


def test_teams_file_has_no_title_or_cost_of_another_team(project, cli):
    world, fields = project.world, {"status": "COMPLETED", "model": PRO}
    root = world.create(title="Acquire Initech", labels={"team": "a"}, **fields)
    spend(world, root, 2)
    spend(world, world.create(parent=root, labels={"team": "b"}, **fields), 7)
    project.export(events=True)
    outputs = [("jobs", ""), ("cost", 'by = "job"'), ("task-facts", "")]
    Path("tasklake.toml").write_text(
        "".join(f'[[outputs]]\nreport = "{name}"\npath = "{{label:team}}/{name}.csv"\n{by}\n' for name, by in outputs)
    )
    assert cli("outputs", "--lake", project.lake).status == 0
    assert (b"Initech" in every_byte("a"), b"Initech" in every_byte("b")) == (True, False)
    assert sql(project.lake, "select cost_usd from 'a/jobs.csv'") == [{"cost_usd": 2}]
    assert total(project.report("jobs", label="team=a")) == 9


def test_forecast_counts_a_runaway_that_has_stopped_once(new_project):
    project = new_project(now=datetime(2026, 11, 1, 12, tzinfo=UTC))
    world = project.world
    for day in range(10):
        spend(world, world.create(status="COMPLETED", model=PRO), 61 if day == 6 else 1)
        world.advance(days=1)
    world.now = datetime(2026, 11, 11, 12, tzinfo=UTC)
    project.export(events=True, budgets=[{"name": "all", "monthly_usd": 100}])
    (row,) = project.report("monthly-budgets")
    assert (float(row["forecast_usd"]), row["state"]) == (pytest.approx(70 + 9 / 10.5 * 19.5), "within")
    assert "A runaway that has stopped ($61.00) counts once" in row["forecast_method"]


def test_tool_calls_that_only_a_ledger_counts_are_unknown_and_so_are_their_retry_loops(project):
    world = project.world
    world.call_model(world.create("counted", "COMPLETED", model=PRO), Usage(9000), tool_calls=12)
    world.call_model(world.create("none", "COMPLETED", model=PRO), Usage(1000))
    project.export(events=True)
    assert project.by_id("task_facts", "tool_call_count") == {"counted": None, "none": 0}
    assert project.by_id("task_costs", "is_in_retry_loop") == {"counted": None, "none": False}
    assert [row["saving_usd"] for row in project.report("savings") if row["kind"] == "retry_loop"] == [None]


def test_every_report_with_groups_takes_job_and_the_months_of_jobs_add_up(demo_lake):
    whole = total(report(demo_lake, "cost"))
    for name in ("cost", "cost-entries", "spend-over-time", "jobs"):
        assert total(report(demo_lake, name, by="job")) == whole
    for name in ("cost-changes", "savings", "tools", "goals", "time-in-status"):
        assert "Audit competitor pricing" in {row["job"] for row in report(demo_lake, name, by="job")}
    months = [report(demo_lake, "jobs", month=f"2026-{month}", by="label:team") for month in (10, 11, 12)]
    assert sum(map(total, months)) == whole
    assert total(months[1], "more_runs_usd") + total(months[1], "dearer_runs_usd") == total(months[1]) - total(
        months[0]
    )


@pytest.mark.parametrize("command", [f"report {name}" for name in REPORTS if REPORTS[name].takes_by] + ["dashboard"])
def test_by_job_works_wherever_by_title_does_in_a_closed_month_too(demo_lake, cli, command):
    title, job = (cli(*command.split(), "--month=2026-10", "--by", by, "--lake", demo_lake) for by in ("title", "job"))
    assert job.status == title.status and ("Nightly" in job.out) >= ("Nightly" in title.out), job.err


def test_screen_says_whether_a_new_model_paid_off_and_where_runs_are_too_few(demo_lake, cli):
    result = cli("report", "jobs", "--by=model", "--limit=100", "--lake", demo_lake)
    lines = [" ".join(line.split()) for line in result.out.splitlines()]
    assert [line.split()[3:5] for line in lines if line.startswith("Nightly") and "±" in line] == [
        ["gemini-2.5-pro", "31"], ["gemini-2.5-flash", "34"]
    ]  # fmt: skip
    assert lines[2].startswith("Audit competitor pricing") and "too few runs" in lines[2]
    assert "Too few runs to tell" in result.err
    unfinished = cli("report", "jobs", "--month=2026-12", "--lake", demo_lake)
    assert ("dearer runs" in unfinished.out, "a fall may be none" in unfinished.err) == (True, True)


def test_mark_that_only_the_period_before_has_is_explained(new_project, cli):
    project = new_project(now=datetime(2026, 10, 10, tzinfo=UTC))
    for is_readable, usd in ((False, 2), (True, 5)):
        run = project.world.create(status="COMPLETED", title="Digest", model=PRO, is_readable=is_readable)
        spend(project.world, run, usd)
        project.export(events=True)
        project.world.advance(days=30)
    project.export(events=True)
    runs, changes = cli("report", "jobs", "--month=2026-11", "--lake", project.lake).out.split("The largest changes")
    assert ("~" in runs, "~$" in changes, "~ estimated" in changes) == (False, True, True)


def test_demo_gives_the_right_figure_at_the_first_attempt(demo_lake):
    lake = tasklake.open(demo_lake)
    changes = lake.report("cost-changes", month="2026-11", by="job").set_index("job")["change_usd"].round(2)
    assert changes["Audit competitor pricing"] == 64.20
    goals = lake.report("goals").set_index(["agent", "model"])["cost_per_succeeded_goal_usd"].round(2)["triager"]
    assert (goals["gemini-3.5-flash"], goals[PRO]) == (1.78, 1.58)
    days = lake.table("spend_over_time")
    assert days["period"].is_unique and (days["backlog_usd"] > 0).sum() > 30
    calls = lake.sql("select tool_call_count, own_tool_calls from task_facts join task_spend using (task_key)")
    assert calls["tool_call_count"].equals(calls["own_tool_calls"])


def test_a_columns_name_means_one_thing_in_every_public_relation(demo_lake):
    lake = tasklake.open(demo_lake)
    frames = {name: lake.table(name) for name in (*public_tables(), "cost", "spend_per_subtask", "reports.goals")}
    assert len({frame["output_tokens"].sum() for frame in frames.values() if "output_tokens" in frame}) == 1
    models = {model for frame in frames.values() if "model" in frame for model in frame["model"].dropna()}
    assert PRO in models and not any("/" in model for model in models)
    assert "task_activity" not in {*lake.sql("show tables")["name"], *frames}
