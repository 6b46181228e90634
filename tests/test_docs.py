"""The docs and notebooks, run and held against the code.

Each command in a `sh` block runs on the demo's lake, and a `text` block directly below it must be what it prints.
The page on scheduling runs on the emulator instead. Commands in other `text` blocks need an account or a server,
so they are only parsed.
"""

import inspect
import re
import shutil
import socket
import subprocess
import sys
import time
import tomllib
from datetime import UTC, datetime
from pathlib import Path
from subprocess import PIPE, STDOUT

import click
import httpx
import nbclient
import nbformat
import pytest
from msgspec.structs import asdict

import tasklake
from support.pages import PAGES, anchors_of, blocks_of, command_of, lines_not_printed, prose_of
from support.project import REPOSITORY
from support.servers import free_port
from tasklake import cli as command_line
from tasklake.analysis import LakeOptions
from tasklake.emulator.server import live_emulator
from tasklake.export.steps import EMULATED_PROJECT
from tasklake.graph.models import GRAPH
from tasklake.manual import pages
from tasklake.reports.catalog import REPORTS, find_report
from tasklake.settings import TYPES, checked_settings, load_settings, settings_of
from tasklake.toml_file import SECRETS

README, DOCS = REPOSITORY / "README.md", REPOSITORY / "docs"
REFERENCE, SCHEDULING = DOCS / "reference", DOCS / "schedule-exports.md"
NOTEBOOKS = sorted(path.stem for path in (REPOSITORY / "notebooks").glob("*.ipynb"))
# These would reach outside the test, or never end.
NOT_TO_RUN = re.compile(r"tasklake (export|schedule|emulate|demo)\b|--send|--test|gs://")


def texts(page, language):
    return [block.text for block in blocks_of(page) if block.language == language]


def each_page_with(language, but=None):
    chosen = [page for page in PAGES if texts(page, language) and page != but]
    return pytest.mark.parametrize("page", chosen, ids=[str(page.relative_to(REPOSITORY)) for page in chosen])


@pytest.fixture
def after_make_demo(demo_lake, monkeypatch):
    shutil.copytree(demo_lake, "data/demo")
    shutil.copytree(REPOSITORY / "data/samples", "data/samples")
    monkeypatch.setenv("TASKLAKE_LAKE", "data/demo")


def printed_by(line, cli):
    command = command_of(line)
    if command.words[:2] == ["curl", "-X"]:
        endpoint = load_settings().fetching.endpoint
        return httpx.request(command.words[2], command.words[3].replace("http://127.0.0.1:8765", endpoint)).text
    assert command.words[0] == "tasklake", f"Put this in a text block: {line}"
    with pytest.MonkeyPatch.context() as patch:
        for name, value in command.variables.items():
            patch.setenv(name, value)
        result = cli(*command.words[1:])
    assert result.status == 0, f"{line}\n{result.err}"
    if command.saved_as:
        Path(command.saved_as).write_text(result.out, encoding="utf-8")
    return result.out + result.err


def save(block, text):
    assert "gs://" not in text
    block.file.parent.mkdir(exist_ok=True)
    block.file.write_text(text, encoding="utf-8")


def lines_missing_from(block, cli):
    return lines_not_printed(block.output, "\n".join(printed_by(line, cli) for line in block.lines))


@each_page_with("sh", but=SCHEDULING)
def test_commands_run_on_the_demo_and_print_what_the_page_shows(page, cli, after_make_demo):
    missing = []
    for block in blocks_of(page):
        if block.file:
            save(block, block.text)
        elif block.language == "sh":
            assert not NOT_TO_RUN.search(block.text), f"Put this in a text block: {block.text}"
            missing += lines_missing_from(block, cli)
    assert missing == []


def test_page_on_scheduling_works_on_the_emulator_and_its_webhook_gets_alerts(cli):
    address = ("127.0.0.1", free_port())
    blocks = blocks_of(SCHEDULING)
    with live_emulator(EMULATED_PROJECT, 0, lambda: datetime.now(UTC)) as emulator:
        for block in (each for each in blocks if each.file):
            save(block, block.text.replace("8766", str(address[1])).replace("http://127.0.0.1:8765", emulator.url))
        with subprocess.Popen([sys.executable, "webhook.py"], stdout=PIPE, stderr=STDOUT, text=True) as webhook:
            try:
                while webhook.poll() is None and not is_listening(address):
                    time.sleep(0.05)
                missing = [line for each in blocks if each.language == "sh" for line in lines_missing_from(each, cli)]
            finally:
                webhook.kill()
            received = webhook.communicate()[0]
    assert missing == []
    assert ("tasklake test" in received, received.count("tasklake export_failed")) == (True, 1)
    assert received.count("GET /heartbeat") == 2


def is_listening(address):
    with socket.socket() as probe:
        return probe.connect_ex(address) == 0


@each_page_with("text")
def test_commands_that_cannot_run_here_name_real_flags_and_reports(page):
    top = click.Context(command_line.tasklake, **command_line.tasklake.context_settings)
    for line in re.findall(r"(?m)^(?:[A-Z_]+=\S+ )*tasklake [a-z].*", "".join(texts(page, "text")).replace("\\\n", "")):
        _, name, *arguments = command_of(re.split(r" (?:\||&&?|>)(?: |$)", line)[0]).words
        context = command_line.tasklake.commands[name].make_context(name, arguments, top)
        if name == "report" and context.params["name"] not in (None, "NAME"):
            find_report(context.params["name"])


def test_examples_of_settings_are_valid():
    examples = [text for page in PAGES if page.name != "architecture.md" for text in texts(page, "toml")]
    assert len(examples) >= 3
    Path("queries").mkdir()
    Path("queries/failed_tasks.sql").write_text("from tasks")
    for text in examples:
        Path("tasklake.toml").write_text(text, encoding="utf-8")
        assert checked_settings().origin.keys, text
        # The same check must refuse a wrong key below each heading.
        for heading in re.finditer(r"(?m)^\[.*\n", text):
            Path("tasklake.toml").write_text(f"{text[: heading.end()]}wrong_key = 1\n{text[heading.end() :]}")
            with pytest.raises(tasklake.TasklakeError, match="wrong_key"):
                checked_settings()


def test_generated_pages_are_current():
    for path, text in pages(DOCS).items():
        assert path.read_text(encoding="utf-8") == text, "Run `make docs`."


def test_settings_page_has_a_row_for_each_setting_with_its_default():
    rows = dict(re.findall(r"(?m)^\| `([a-z_]+)` \| (.*?) \|", prose_of(REFERENCE / "settings.md")))
    assert rows.keys() == {*TYPES, *SECRETS}
    usual = settings_of()
    values = {name: each for part in (usual, usual.fetching, usual.terms) for name, each in asdict(part).items()}
    defaults = {name: values[name] for name in TYPES if values.get(name) not in (None, "", ())}
    for name, value in defaults.items():
        stated = rows[name].strip("`")
        assert value == (stated if isinstance(value, str) else tomllib.loads(f"it = {stated}")["it"]), name


def test_every_public_name_and_argument_is_documented():
    names = [f"`tasklake.{name}" for name in tasklake.__all__]
    names += [f"`Lake.{name}" for name in vars(tasklake.Lake) if not name.startswith("_")]
    keywords = [each for each in inspect.signature(tasklake.Lake.report).parameters.values() if each.default is None]
    names += [f"`{name}`" for name in (*LakeOptions.__annotations__, *(each.name for each in keywords))]
    assert [name for name in names if name not in prose_of(REFERENCE / "interfaces.md")] == []


def test_help_has_each_command_under_a_topic_with_its_whole_summary(cli):
    shown, commands = cli("--help").out, command_line.tasklake.commands
    assert "Other commands" not in shown
    for name, command in commands.items():
        assert f" {name} {command.get_short_help_str(1000)}" in " ".join(shown.split())


def test_each_report_has_a_row_in_the_manual():
    assert [name for name in REPORTS if f"`{name}`" not in prose_of(REFERENCE / "tables.md")] == []


def test_links_and_paths_lead_somewhere():
    broken = []
    for page in PAGES:
        prose = prose_of(page)
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / (path or page.name)
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
        named = re.findall(r"`((?:pipeline|flows|sql|tests|benchmarks|notebooks|data/samples)/[^`]+)`", prose)
        named = [name for name in named if "/failures." not in name]  # The reader adds these.
        broken += [f"{page.name}: {name}" for name in named if not (REPOSITORY / name).exists()]
    assert broken == []


def test_readme_leads_to_every_page():
    assert [page for page in DOCS.rglob("*.md") if f"({page.relative_to(REPOSITORY)})" not in prose_of(README)] == []


def test_each_file_in_the_trace_of_a_dollar_is_read_by_one_above_it():
    section = prose_of(DOCS / "architecture.md").partition("### Tracing a dollar")[2].partition("###")[0]
    files = {name: f"{model.path.parent.name}/{model.path.name}.sql" for name, model in GRAPH.items()}
    assert set(re.findall(r"`(\w+/\w+\.sql)`", section)) <= set(files.values())
    trace = re.findall(r"`(\S+\.sql)`", section.partition("Rates come from")[0])
    reads = {(file, files[need]) for name, file in files.items() for need in GRAPH[name].needs}
    assert [file for n, file in enumerate(trace) if n and not any((above, file) in reads for above in trace[:n])] == []
    assert (trace[0], (trace[-1], "sources/log_events.sql") in reads) == ("reports/cost.sql", True)


def test_readme_shows_what_the_demo_prints(cli, demo_lake):
    (tree,) = (text for text in texts(README, "text") if "own tokens" in text)
    assert lines_not_printed(tree, cli("report", "spend-per-subtask", "--limit", 5, "--lake", demo_lake).out) == []
    (days,) = (text for text in texts(README, "text") if "period" in text)
    printed = cli("report", "status-over-time", "--since=2026-12-02", "--lake", demo_lake).out
    assert lines_not_printed(days, printed) == []


def test_each_cookbook_query_finds_something(demo_lake):
    lake, queries = tasklake.open(demo_lake), texts(DOCS / "cookbook.md", "sql")
    assert len(queries) >= 10
    assert [query for query in queries if lake.sql(query).empty] == []
    assert lake.sql(queries[0])["title"][0] == "Retry pages that timed out"
    totals = [lake.sql(query)["cost_usd"].sum() for query in queries[1:3]]
    assert totals == pytest.approx([lake.report("cost")["cost_usd"].sum()] * 2)
    assert {name for query in queries for name in re.findall(r"(?:from|join) (\w+)", query)} == {
        "task_costs", "task_facts"
    }  # fmt: skip


def test_python_example_runs(after_make_demo):
    names = {}
    exec(texts(DOCS / "query-with-sql.md", "python")[0], names)
    assert "search" in names["cost"]["label_team"].tolist()


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_notebook_uses_only_public_names(name):
    source = "\n".join(cell.source for cell in nbformat.read(REPOSITORY / "notebooks" / f"{name}.ipynb", 4).cells)
    assert set(re.findall(r"\btasklake\.(\w+)", source)) == {"open", "TasklakeError"}
    assert "from tasklake" not in source


def outputs_of_notebooks():
    """Each notebook's outputs, run from `notebooks/` as Jupyter does. They share a kernel, but no variable."""
    Path("notebooks").mkdir()
    cells = {name: nbformat.read(REPOSITORY / "notebooks" / f"{name}.ipynb", 4).cells for name in NOTEBOOKS}
    reset = nbformat.v4.new_code_cell("%reset -f")
    together = nbformat.v4.new_notebook()
    together.cells = [cell for each in cells.values() for cell in (*each, reset)]
    nbclient.execute(together, cwd="notebooks", timeout=180)
    outputs = {name: [output for cell in each for output in cell.get("outputs", [])] for name, each in cells.items()}
    assert [output for each in outputs.values() for output in each if output.get("name") == "stderr"] == []
    return outputs


def page_of(outputs):
    return "".join(output.get("data", {}).get("text/html", "") for output in outputs)


@pytest.mark.deployed
def test_notebooks_obey_the_lakes_terms_and_are_pages_for_a_manager(cli, demo_lake):
    shutil.copytree(demo_lake, "data/demo")
    Path("tasklake.toml").write_text('discount = "15%"')
    cli("terms", "--apply", "--lake=data/demo")
    outputs = outputs_of_notebooks()
    for name, each in outputs.items():
        assert any("image/png" in output.get("data", {}) for output in each), name
        assert re.findall(r"None|NaN|NaT|<NA>|--[a-z]+|\d\.\d{3}", page_of(each)) == [], name
    command = ("report", "statement", "--month=2026-11", "--lake=data/demo")
    total, undiscounted = (re.search(r"\$[\d.]+", cli(*command, *flags).err)[0] for flags in ([], ["--discount=0%"]))
    assert total != undiscounted
    assert f"(open, UTC): {total} for" in page_of(outputs["monthly-cost"])
    # Without the discount, the month's usage is $194.26, growth rose by $4.15, and the audit by $64.20.
    assert "2026-11: $165.12 for" in page_of(outputs["monthly-cost"][:2])
    monthly = re.sub(r"(\s|<[^>]*>)+", " ", page_of(outputs["monthly-cost"]))
    assert re.search(r"growth \S+ \S+ \+\$3.52 .* Audit competitor pricing \S+ \S+ \+\$54.57", monthly)
    assert "29 of 32" in page_of(outputs["waiting-and-failing"])
    assert "Retrying a tool" in monthly
    assert "On gemini-2.5-flash" in page_of(outputs["monthly-cost"][-1:])


@pytest.mark.deployed
def test_notebooks_run_on_the_young_lake_of_the_settings_and_keep_text_as_text(project):
    text = r"<img src=x> $\frac$"
    root = project.world.create(title=text, agent="a", labels={"team": text}, model="gemini-2.5-pro", token_limit=1)
    project.world.spend(project.world.create(parent=root, title=text), 5)
    project.export()
    Path("tasklake.toml").write_text(f'lake = "{project.lake.name}"')
    shown = [*map(page_of, outputs_of_notebooks().values())]
    assert all(shown)
    assert ("&lt;img" in "".join(shown), "<img" in "".join(shown)) == (True, False)
