"""Outputs follow the lake: each file is written when its figures change, and at no other time."""

import json
import os
import random
import sys
from datetime import timedelta
from pathlib import Path

import openpyxl
import pytest

from support.months import PRO, at, spend
from support.project import Project, run
from tasklake.delivery.file_names import names_of
from tasklake.emulator.server import Emulator, error_reply
from tasklake.emulator.world import World
from tasklake.finance.months import Closing, close_month
from tasklake.render.destination import written
from tasklake.reports.options import parse_options
from tasklake.storage import open_storage

KILLED = """
import os, pathlib
from tasklake.render.destination import written
from tasklake.storage import open_storage
with written(pathlib.Path("out/half.csv"), open_storage("lake")) as path:
    path.write_text("half")
    os._exit(9)
"""


def output(report, path, month="2026-11", **keys):
    return {"report": report, "path": path, **({"month": month} if month else {}), **keys}


def written_by(export):
    """The files below `out` that were replaced or added."""
    for path in Path().glob("out/**/*.*"):
        os.utime(path, (0, 0))
    export()
    return {str(path.relative_to("out")) for path in Path().glob("out/**/*.*") if path.stat().st_mtime}


def cost_in(path):
    return sum(row["cost_usd"] for row in json.loads(Path(path).read_text()))


def first_sheet(path):
    return " ".join(str(cell) for row in openpyxl.load_workbook(path).worksheets[0].values for cell in row if cell)


@pytest.fixture
def teams(new_project):
    """Search and ads each spend $2.25 on 10 November."""
    project = new_project(at(11, 10))
    for team in ("search", "ads"):
        spend(project.world, project.world.create(team, "WORKING", model=PRO, labels={"team": team}))
    project.world.now = at(11, 11, 2)
    return project


def test_a_months_file_gets_its_last_hours_and_one_that_was_moved_away_stays_away(teams):
    def export(month):
        paths = ("out/{month}.json", "out/{label:team}/{month}.json")
        return written_by(lambda: teams.export(events=True, outputs=[output("cost", path, month) for path in paths]))

    world = teams.world
    assert export("2026-11") == {"2026-11.json", "ads/2026-11.json", "search/2026-11.json"}
    Path("out/ads/2026-11.json").unlink()
    world.now = at(11, 30, 15)
    for task in (world.tasks["search"], world.tasks["ads"], world.create(model=PRO, labels={"team": "new"})):
        spend(world, task, calls=40)
    world.now = at(12, 1, 2)
    # December has no spend yet, and so no file.
    assert export("2026-12") == {"2026-11.json", "search/2026-11.json", "new/2026-11.json"}
    assert [cost_in(f"out/{each}2026-11.json") for each in ("", "search/", "new/")] == [31.5, 11.25, 9]
    spend(world, world.tasks["search"])
    world.advance(hours=1)
    assert export("2026-12") == {"2026-12.json", "search/2026-12.json"}


def test_an_export_that_changes_one_team_writes_that_teams_files(teams):
    endings = {"statement": "xlsx", "dashboard": "html", "charges": "csv", "cost": "txt"}
    outputs = [output(report, f"out/{{label:team}}.{ending}") for report, ending in endings.items()]

    def export(**settings):
        teams.world.advance(hours=1)
        return written_by(lambda: teams.export(events=True, outputs=outputs, **settings))

    assert len(export()) == 8
    assert export() == set()
    spend(teams.world, teams.world.tasks["ads"])
    assert export() == {f"ads.{ending}" for ending in endings.values()}
    Path("out/search.csv").write_text("replaced by something else")
    Path("out/search.txt").unlink()
    assert export() == {"search.csv", "search.txt"}
    assert len(export(discount="50%")) == 8


def test_a_share_that_moves_is_written_and_no_team_has_no_file_once_it_is_shared_out(teams):
    def export():
        outputs = [output("statement", "out/{label:team}.xlsx"), output("charges", "out/{label:team}.json")]
        return written_by(lambda: teams.export(events=True, outputs=outputs, allocate="even"))

    files = export()
    spend(teams.world, teams.world.create(model=PRO), calls=20)
    assert export() == files == {"ads.xlsx", "ads.json", "search.xlsx", "search.json"}
    assert "Usage 2.25 Share of the cost with no team 2.25 Charge 4.5" in first_sheet("out/ads.xlsx")


@pytest.mark.parametrize("seed", range(1, 1 + int(os.environ.get("HISTORY_SEEDS", "1"))))
def test_whatever_happens_every_file_has_the_lakes_figures(new_project, seed):
    project, chance = new_project(at(9, 2)), random.Random(seed)
    world, terms = project.world, {"allocate": chance.choice(["even", "proportional"])}

    def labels():
        return chance.choice([{}, {"team": "a"}, {"team": "b"}, {"team": "c"}])

    for number, (month, day) in enumerate([(9, 20), (10, 3), (10, 25), (11, 4)]):
        world.create(status="WORKING", model=PRO, labels=labels(), parent=chance.choice([None, *world.tasks.values()]))
        for task in chance.choices(list(world.tasks.values()), k=2):
            world.now = at(month, day) - timedelta(days=chance.randrange(1, 10))
            spend(world, task, chance.randrange(1, 9))
        world.now = at(month, day)
        world.update(chance.choice(list(world.tasks.values())), labels=labels())
        terms |= chance.choice([{}, {}, {"discount": f"{number + 1}0%"}])
        endings = {"cost": "json", "statement": "xlsx"}
        outputs = [
            output(name, f"out/{{month}}/{{label:team}}.{each}", f"2026-{month}") for name, each in endings.items()
        ]
        project.export(events=True, full=True, outputs=outputs, **terms)

        costs = project.report("cost", by="period,label:team", grain="month")
        assert {
            (f"{row['period']:%Y-%m}", row["label_team"] or "(no team)"): float(row["cost_usd"]) for row in costs
        } == {(path.parent.name, path.stem): cost for path in Path().glob("out/*/*.json") if (cost := cost_in(path))}
        books = {path: openpyxl.load_workbook(path)["Summary"] for path in Path().glob("out/*/*.xlsx")}
        charged = {(path.parent.name, path.stem): list(sheet.values)[-1][1] for path, sheet in books.items()}
        assert {key: amount for key, amount in charged.items() if amount} == {
            (row["month"], row["payer"] or "(no team)"): float(row["amount"])
            for row in project.report("charges")
            if row["amount"]
        }
        if number == 1:
            close_month(open_storage(project.lake), parse_options(month="2026-09"), Closing())


def test_a_label_that_does_not_pay_gets_the_same_workbooks_one_by_one(teams):
    for payer in ("label:team", "agent"):
        teams.export(events=True, charge_by=payer, outputs=[output("statement", "out/{label:team}.xlsx")])
        assert "$2.25 to charge" in (text := first_sheet("out/ads.xlsx")) and "search" not in text


def test_a_file_says_that_its_month_is_open_and_that_a_source_behind_it_is_stale(tmp_path, cli):
    worlds = [World(now=at(11, 10), project=name) for name in ("alpha", "beta")]
    for world in worlds:
        spend(world, world.create(status="WORKING", model=PRO, labels={"team": f"of-{world.project}"}))
    endings = {"statement": "xlsx", "cost": "txt", "savings": "rows.xlsx"}
    outputs = [output(report, f"out/{{label:team}}.{ending}") for report, ending in endings.items()]
    with Emulator(*worlds) as emulator:
        project, answer = Project(worlds[0], emulator, tmp_path / "lake"), emulator.answer

        def export(*failing):
            emulator.answer = lambda request: (
                error_reply(503, "Down")
                if any(f"projects/{name}" in request.path for name in failing)
                else answer(request)
            )
            for world in worlds:
                world.advance(hours=1)
            project.try_export(parents=tuple(world.parent for world in worlds), outputs=outputs, retries=0)
            read = {"txt": lambda path: path.read_text().partition("──")[0], "xlsx": first_sheet}
            texts = {path.name: read[path.suffix[1:]](path) for path in Path("out").iterdir()}
            assert len(texts) == 6 and all("not closed" in text.lower() for text in texts.values())
            return sorted(name.partition(".")[0] for name, text in texts.items() if "is stale" in text)

        assert export() == []
        assert export("beta") == ["of-beta"] * 3
        assert export("alpha", "beta") == ["of-alpha"] * 3 + ["of-beta"] * 3
        assert export() == []


def test_a_lake_whose_exports_have_all_failed_writes_no_file(project, cli, hook):
    project.emulator.answer = lambda request: error_reply(503, "Down")
    Path("tasklake.toml").write_text(f'notify = "{hook.url}"\n[[outputs]]\nreport = "cost"\npath = "cost.csv"')
    assert (cli(*project.export_command).status, Path("cost.csv").exists()) == (1, False)
    assert project.sql("select outcome from export_runs") == [{"outcome": "failed"}]


def test_a_teams_files_hold_no_total_with_another_teams_subtask(project):
    world = project.world
    top = world.create("top", "WORKING", model=PRO, labels={"team": "search"}, token_limit=10**8)
    for task, calls in ((top, 1), (world.create("own", model=PRO, parent=top), 2)):
        spend(world, task, calls)
    spend(world, world.create("theirs", model=PRO, parent=top, labels={"team": "ads"}), calls=40)
    reports = ("spend-per-subtask", "task-facts", "task-limits")
    project.export(events=True, outputs=[output(each, f"{{label:team}}/{each}.json", None) for each in reports])
    whole = project.report("spend-per-subtask", label="team=search")
    trees, facts, limits = (json.loads(Path(f"search/{each}.json").read_text()) for each in reports)
    assert [(row["subtree_tokens"], row["subtree_cost_usd"], row["server_tokens"]) for row in trees] == [
        (330_000, 0.675, None),
        (220_000, 0.45, whole[1]["server_tokens"]),
    ]
    assert {row["depth"]: row["subtree_cost_usd"] for row in facts} == {0: None, 1: 0.45}
    assert [row["tokens_spent"] for row in limits] == [None]
    assert whole[0]["subtree_tokens"] == whole[0]["server_tokens"] == 4_730_000


def test_a_warning_is_printed_once_for_an_output_and_the_setting_dashboard_is_an_output(teams, cli):
    for team in ("search", "ads"):
        spend(teams.world, teams.world.create(model="house-model", labels={"team": team}))
    teams.export(events=True)
    declared = '[[outputs]]\nreport = "cost"\npath = "out/{label:team}.csv"'
    Path("tasklake.toml").write_text(f'lake = "{teams.lake}"\ndashboard = "out/pages/all.html"\n{declared}')
    result = cli("outputs")
    assert (result.status, result.err.count("Unpriced"), Path("out/pages/all.html").exists()) == (0, 1, True)


def test_what_a_killed_run_leaves_is_cleared_and_what_a_live_one_uses_is_not(teams):
    outputs = [output("cost", "out/cost.csv")]
    teams.export(outputs=outputs)
    assert run(sys.executable, "-c", KILLED).status == 9
    assert len(list(Path("out").iterdir())) == 2
    Path("out/.tasklake-settings").mkdir()
    Path("out/.tasklake-settings/mine.toml").touch()
    with written(Path("out/live.csv"), open_storage(teams.lake)) as path:
        assert run(sys.executable, "-c", KILLED).status == 9
        path.write_text("whole")
        teams.export(outputs=outputs)
    assert sorted(path.name for path in Path("out").iterdir()) == [".tasklake-settings", "cost.csv", "live.csv"]


def test_no_team_gets_a_name_that_windows_keeps_for_a_device():
    names = names_of(["con", "NUL", "com1.x", "console"], "team", {"con": "con"})
    assert names == {"con": "%63on", "NUL": "%4EUL", "com1.x": "%63om1.x", "console": "console"}
