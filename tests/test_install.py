"""An install from a git URL, and the benchmark at a tiny size."""

import sys
import sysconfig
from pathlib import Path

import pytest

from support.project import REPOSITORY, UV, succeed

pytestmark = pytest.mark.deployed


@pytest.mark.skipif(not (REPOSITORY / ".git").exists(), reason="needs a git checkout")
def test_install_from_a_git_url_has_every_file_and_prices_an_export(project):
    succeed(UV, "venv", "--python", sys.executable, "env")
    succeed(UV, "pip", "install", "--python", "env/bin/python", "--no-deps", f"git+{REPOSITORY.as_uri()}")
    (packages,) = Path("env").glob("lib/*/site-packages")
    committed = succeed("git", "ls-tree", "-r", "--name-only", "HEAD", "pipeline", "flows", "sql", cwd=REPOSITORY)
    names = [name.partition("/")[2] for name in committed.out.splitlines()]
    assert "tasklake/py.typed" in names
    assert [name for name in names if not (packages / name).exists()] == []

    # It borrows this environment's libraries, but not its link to the checkout.
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    project.world.spend(project.world.create(model="gemini-2.5-flash"), 5_000_000)
    succeed("env/bin/tasklake", *project.export_command)
    cost = succeed("env/bin/tasklake", "report", "cost", "--lake", project.lake, "--format=csv").csv
    # 4.5 million tokens in at $0.30 a million, and half a million out at $2.50.
    assert [float(row["cost_usd"]) for row in cost] == [2.6]


def test_benchmark_runs_and_its_clients_hold_the_same_calls():
    options = ["--case=events", "--case=search", "--shrink=2000", "--repeats=1"]
    table = succeed(sys.executable, "-m", "benchmarks", *options, cwd=REPOSITORY).out
    for work in ("50 ms a request: tasklake", "50 ms a request: Google's client", "search"):
        assert work in table
