"""A workbook for each of many teams: writing them all, and keeping them up."""

import shutil

from benchmarks.clients import command_of
from benchmarks.measure import TASKLAKE, measure, median
from benchmarks.plan import Plan, Rows
from benchmarks.project import ManyTeams
from benchmarks.server import serving


def workbooks(plan: Plan) -> Rows:
    team_count, lake, folder, settings = plan.size(500), plan.work / "lake", plan.work / "teams", plan.work / "out.toml"
    path = f"{folder}/{{label:team}}/{{month}}.xlsx"
    settings.write_text(f'[[outputs]]\nreport = "statement"\nmonth = "{ManyTeams.MONTH}"\npath = "{path}"\n')
    configured = ["env", f"TASKLAKE_CONFIG={settings}"]

    def files() -> dict[object, int]:
        return {path: path.stat().st_mtime_ns for path in folder.glob("*/*.xlsx")}

    with serving(team_count, ManyTeams) as server:
        export = command_of("tasklake", server, lake)
        measure(export)
        firsts = []
        for _ in range(plan.repeats):
            shutil.rmtree(folder, ignore_errors=True)
            firsts.append(measure([*configured, *TASKLAKE, "outputs", "--lake", lake]))
        yield f"outputs, a workbook for each of {team_count} teams", f"{median(firsts)}; {len(files())} written"
        for change_count in (1, 0):
            before = files()
            server.call("pass_an_hour", change_count)
            found = measure([*configured, *export])
            count = sum(before.get(path) != moment for path, moment in files().items())
            yield f"export that changes {change_count} of {team_count} teams", f"{found}; {count} written"
