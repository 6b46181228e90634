"""What pricing the lake costs: exports beside those of an earlier release, and new terms on a large lake."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks.clients import command_of, run_client
from benchmarks.events import CALLS_PER_TASK, REPOSITORY, add_calls
from benchmarks.measure import TASKLAKE, Measurement, measure, median
from benchmarks.plan import Plan, Rows
from benchmarks.project import RunningTasks
from benchmarks.reading import copy_lake
from benchmarks.server import Server, serving

# The last release whose tables held no dollars.
RELEASE = "f90d34e"
DISCOUNT, RULE = 'discount = "10%"\n', '[[label_rules]]\nlabel = "team="\nset = "team=support"\n'
CHANGES = {
    "a new discount": DISCOUNT,
    "a new rule for labels": DISCOUNT + RULE,
    "a new budget": DISCOUNT + RULE + '[[budgets]]\nname = "all"\nmonthly_usd = 100\n',
}


def release(plan: Plan) -> Rows:
    """Each release writes a lake of its own, and they take turns."""
    task_count, programs = plan.size(100_000), [Path(sys.executable), _installed(plan.work / RELEASE)]
    lakes = {program: plan.work / f"lake-{number}" for number, program in enumerate(programs)}
    with serving(task_count) as server:

        def first(python: Path) -> Measurement:
            shutil.rmtree(lakes[python], ignore_errors=True)
            return _export(python, server, lakes[python], has_events=False)

        def hourly(python: Path) -> Measurement:
            copy_lake(lakes[python], plan.work / "copy")
            return _export(python, server, plan.work / "copy", has_events=True)

        yield f"first export, {task_count:,} tasks", _in_turns(first, programs, plan.repeats)
        for (python, lake), checkout in zip(lakes.items(), (REPOSITORY, plan.work / RELEASE), strict=True):
            add_calls(lake, 100, python, checkout)
            _export(python, server, lake, has_events=True)
        server.call("pass_an_hour", 100)
        yield f"hourly export, {task_count * 100:,} model calls", _in_turns(hourly, programs, 3 * plan.repeats)


def small_export(plan: Plan) -> Rows:
    """An export that finds one changed task among 20, which is all start-up and planning."""
    programs = [Path(sys.executable), _installed(plan.work / RELEASE)]
    lakes = {program: plan.work / f"lake-{number}" for number, program in enumerate(programs)}
    with serving(20, RunningTasks) as server:

        def following(python: Path) -> Measurement:
            copy_lake(lakes[python], plan.work / "copy")
            return _export(python, server, plan.work / "copy", has_events=False)

        for python, lake in lakes.items():
            _export(python, server, lake, has_events=False)
        server.call("pass_an_hour", 1)
        yield "export of one changed task", _in_turns(following, programs, 5 * plan.repeats)


def new_terms(plan: Plan) -> Rows:
    task_count, lake, settings = plan.size(1_000_000), plan.work / "lake", plan.work / "terms.toml"
    with serving(task_count) as server:
        run_client("tasklake", server, lake)
    add_calls(lake, CALLS_PER_TASK)
    size = f"{task_count:,} tasks and {task_count * CALLS_PER_TASK:,} model calls"
    yield (
        f"report cost as a what-if, {size}",
        str(measure([*TASKLAKE, "report", "cost", "--discount", "5%", "--lake", lake])),
    )
    for name, text in CHANGES.items():
        settings.write_text(text)
        before = set(lake.glob("store/task_costs/*"))
        found = measure(["env", f"TASKLAKE_CONFIG={settings}", *TASKLAKE, "terms", "--apply", "--lake", lake])
        written = len(set(lake.glob("store/task_costs/*")) - before)
        yield f"terms --apply with {name}, {size}", f"{found}; {written} files of task_costs written"


def _installed(folder: Path) -> Path:
    """Its Python, with the same versions of libraries as here."""
    uv, python = Path(sys.executable).with_name("uv"), folder / ".venv/bin/python"
    for command in (
        ["git", "clone", "--quiet", REPOSITORY, folder],
        ["git", "-C", folder, "checkout", "--quiet", RELEASE],
        [uv, "venv", "--quiet", "--python", sys.executable, folder / ".venv"],
        [
            uv,
            "pip",
            "install",
            "--quiet",
            "--python",
            python,
            "--constraint",
            REPOSITORY / "requirements.lock",
            "-e",
            folder,
        ],
    ):
        subprocess.run(list(map(str, command)), check=True)
    return python


def _export(python: Path, server: Server, lake: Path, has_events: bool) -> Measurement:
    _, *arguments = command_of("tasklake_events" if has_events else "tasklake", server, lake)
    if python != Path(sys.executable) and not has_events:
        arguments.remove("--no-events")  # That was its default, and it has no such flag.
    return measure([python.with_name("tasklake"), *arguments])


def _in_turns(run: Callable[[Path], Measurement], programs: list[Path], repeats: int) -> str:
    """The first turn prepares the server's pages, and is not counted."""
    turns = [[run(python) for python in programs] for _ in range(repeats + 1)]
    now, then = map(median, zip(*turns[1:], strict=True))
    ratios = (
        f"{now.seconds / then.seconds:.2f} times the time and {now.cpu_seconds / then.cpu_seconds:.2f} times the CPU"
    )
    return f"{now}; {ratios} of {RELEASE}'s {then}"
