"""Erasing free text: from every file, for good, and nothing else."""

import io
import json
import os
import pty
import shutil
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from support.bucket_store import BucketStore
from support.project import REPOSITORY, every_byte, files_in, report, sql
from tasklake.api.tasks import read_tasks
from tasklake.emulator.server import error_reply
from tasklake.emulator.wire import task_json
from tasklake.emulator.world import Usage
from tasklake.erasure import Search
from tasklake.lake.erasures import erase_tasks, is_unfinished
from tasklake.lake.manifest import read_manifest
from tasklake.lake.parts import tables_by
from tasklake.lake.rebuild import rebuild
from tasklake.lake.upgrade import open_upgraded
from tasklake.storage import open_storage
from tasklake.storage.local import LocalStorage

NAME = "Quillfeather"
TEXT_COLUMNS = {"title", "summary", "status_detail", "display_name", "spec", "criteria"}


def all_text(name):
    """Every field of free text."""
    verifier = {"name": "reviewer", "nlCriteria": {"criteria": f"Is {name} happy?"}}
    return {
        "title": f"Refund {name}",
        "summary": f'Wrote to "{name}",\n12 Müller Straße',
        "statusDetail": {"reason": "NEEDS_INPUT", "detail": f"Waiting for {name}"},
        "goals": [{"id": "g", "displayName": f"Call {name}", "spec": f"Ask {name}", "verifiers": [verifier]}],
    }


def holds(folder, text=NAME):
    return text.lower().encode() in every_byte(folder).lower()


def without_text_of(tables, *keys):
    """What the tables must be after these tasks are erased."""
    return {
        table: [row | dict.fromkeys(TEXT_COLUMNS & row.keys()) if row.get("task_key") in keys else row for row in rows]
        for table, rows in tables.items()
    }


def answers(lake):
    """The committed rows of each table, in a fixed order."""
    tables = read_manifest(open_storage(lake)).tables
    files = {name: [Path(lake, file.path) for file in parts.values()] for name, parts in tables.items()}
    rows = {
        name: [row for file in paths for row in pq.ParquetFile(file).read().to_pylist()]
        for name, paths in files.items()
    }
    return {name: sorted(each, key=repr) for name, each in rows.items() if name != "erasures"}


def erased(lake):
    return {row["task_key"].rpartition("/")[2]: row["cause"] for row in sql(lake, "from erasures")}


@pytest.fixture
def named(project):
    """A task with the name in every field of two versions, in a tree whose other tasks have other text."""
    world = project.world
    root = world.create("root", "WORKING", overrides=all_text("Bystander"))
    task = world.create("named", "WORKING", parent=root, model="gemini-2.5-pro", overrides=all_text(NAME))
    world.create("child", "COMPLETED", parent=task, title="Post the letter")
    for _ in range(2):
        world.call_model(task, Usage(100))
        world.update(task)
        world.advance(days=20)
        project.export()
    return task


def test_text_is_what_no_text_leaves_out_and_what_is_left_is_what_it_gives():
    task = all_text(NAME) | {
        "name": "projects/p/locations/l/tasks/ü",
        "labels": {"title": "stays", "a": "\x7f\t"},
        "spec": {"modelConfig": {"temperature": 1e-7}, "budget": {"maxTotalTokens": str(2**63 - 1)}},
    }
    (whole,), (bare,) = (read_tasks([task], with_text)[0] for with_text in (True, False))
    assert (whole.task, whole.digest, bare.text, NAME.encode() in bytes(whole.task)) == (
        bare.task,
        bare.digest,
        None,
        False,
    )
    assert [NAME in text for text in whole.text.words()] == [True] * 6


def test_text_leaves_every_file_and_all_else_stays(project, named, cli):
    lake = ("--lake", project.lake)
    project.export(events=True)
    assert cli("close", "2026-12", "--allow-unpriced", *lake).status == 0
    before = answers(project.lake)
    statement, files = report(project.lake, "statement", month="2026-12"), files_in(project.lake)

    shown = cli("erase", "named", *lake)
    assert (shown.status, "1 task" in shown.out, "--yes" in shown.out) == (0, True, True)
    assert (files_in(project.lake), holds(project.lake)) == (files, True)
    done = cli("erase", "named", "--yes", *lake)
    assert (done.status, "backups" in done.err, NAME in repr([shown, done])) == (0, True, False)

    assert not holds(project.lake)
    after = answers(project.lake)
    assert after == without_text_of(before, project.world.key(named)) != before
    assert report(project.lake, "statement", month="2026-12") == statement
    assert (erased(project.lake), cli("check", *lake).status) == ({"named": "named"}, 0)
    assert "Already erased: 1 task" in cli("erase", "named", "--yes", *lake).out


def test_title_leaves_task_facts_for_an_ended_task_and_for_a_running_one(project, cli):
    world = project.world
    for name, status in (("ended", "COMPLETED"), ("running", "WORKING")):
        world.create(name, status, title=NAME)
        world.create(f"other-{name}", status, title="Bystander")
    world.advance(hours=1)
    project.export()

    def titles():
        """By whether the file is that of the running tasks, as another engine reads them."""
        return {
            (file.name == "running.parquet", row["task_key"].rpartition("/")[2]): row["title"]
            for file in project.lake.glob("tables/task_facts/*.parquet")
            for row in pq.read_table(file).to_pylist()
        }

    named = [(False, "ended"), (True, "running")]
    others = {(False, "other-ended"): "Bystander", (True, "other-running"): "Bystander"}
    assert titles() == others | dict.fromkeys(named, NAME)
    assert cli("erase", "ended", "running", "--yes", "--lake", project.lake).status == 0
    assert (titles(), holds(project.lake)) == (others | dict.fromkeys(named), False)
    world.advance(hours=1)
    project.export()
    assert (titles(), holds(project.lake)) == (others | dict.fromkeys(named), False)


def test_nothing_brings_the_text_back_or_writes_it_even_for_a_moment(project, named, cli, monkeypatch):
    world, lake = project.world, ("--lake", project.lake)
    old_files = {path: data for path, data in files_in(project.lake).items() if path.startswith("log/versions/")}
    Path("saved.json").write_text(json.dumps(task_json(world, named)))
    cli("erase", "named", "--yes", *lake)
    staged, write = [], LocalStorage.write
    with monkeypatch.context() as patch:
        patch.setattr(LocalStorage, "write", lambda *given, **how: (staged.append(given[2]), write(*given, **how)))
        assert [project.export(full=full).version_count for full in (False, True)] == [0, 0]
        assert "0 new or changed" in cli("import", "saved.json", *lake).err
        world.update(named, overrides=all_text(f"Mx {NAME}"))
        world.spend(named, 5)
        assert project.export().version_count
    assert (b"Bystander" in b"".join(staged), NAME.encode() in b"".join(staged)) == (True, False)
    assert (project.by_id("task_spend", "own_tokens")["named"], holds(project.lake)) == (named.tokens, False)

    # The manifest is lost, and files come back from a backup in the place of those that were written again.
    expected = answers(project.lake)
    for path, data in old_files.items():
        for file in project.lake.glob(f"{path.rpartition('-')[0]}-*"):
            file.unlink()
        (project.lake / path).write_bytes(data)
    (project.lake / "manifest.json").unlink()
    assert cli("rebuild", *lake).status == 0
    assert (answers(project.lake), holds(project.lake)) == (expected, False)

    next(project.lake.glob("log/erasures/*")).unlink()
    assert cli("rebuild", "--skip-damaged", *lake).status == 0
    assert (project.export(full=True).version_count, holds(project.lake)) == (0, False)


def test_only_files_that_hold_the_text_are_written_again(project, cli, monkeypatch):
    monkeypatch.setattr("tasklake.lake.parts.TASKS_PER_PART", 2)
    for title in ("Early", NAME):
        project.create_many(5)
        project.world.create(title=title)
        project.export()
    before = {file.path for file in read_manifest(open_storage(project.lake)).files()}
    cli("erase", "--matching", NAME, "--yes", "--lake", project.lake)
    replaced = before - {file.path for file in read_manifest(open_storage(project.lake)).files()}
    folders = [path.split("/")[1] for path in replaced]
    assert sorted(name for name in folders if name not in tables_by(None)) == ["task_facts", "tasks", "texts"]
    assert (holds(project.lake), holds(project.lake, "Early")) == (False, True)


def test_matching_finds_text_that_is_gone_upstream_and_says_where_it_stays(project, named, cli, monkeypatch):
    world = project.world
    world.update(named, overrides=None, title="Refund")
    world.create("labelled", labels={"customer": NAME.lower()})
    project.export()
    world.delete(named)
    project.export(full=True)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(f"\ufeff{NAME.upper()}\r\n\r\n".encode())))
    done = cli("erase", "--matching", "-", "--subtree", "--yes", "--lake", project.lake)
    assert erased(project.lake) == {"named": "matching", "child": "subtree"}
    assert ("stays: labels." in done.err, NAME.lower() in repr(done).lower()) == (True, False)
    assert [holds(project.lake, text) for text in (f"Refund {NAME}", "the letter", "Bystander")] == [False, False, True]


@pytest.mark.parametrize(
    ("wanted", "title", "is_found"),
    [
        ("müller straße", "MÜLLER STRASSE", True),
        ("Müller", "Mu\u0308ller", True),
        ("müller", json.dumps(json.dumps({"to": "MÜLLER"})), True),
        (r"M\u00fcller", "Müller", True),
        ("𠮷田", json.dumps("𠮷田"), True),
        ('"Jo" Doe', json.dumps('"Jo"\n  Doe'), True),
        ("Jo Doe", "Jo\u00a0Doe", True),
        (r"corp\nina", json.dumps(r"CORP\nina"), True),
        ("\u0131ş\u0131k", "IŞIK", True),
        ("O'Neil", "O\u2019Neil", True),
        ("J.*e", "Jo Doe", False),
        ("%", "Jo Doe", False),
        ("title", "Jo Doe", False),
        ("Muller", "Müller", False),
    ],
)
def test_matching_reads_text_as_a_person_would(wanted, title, is_found):
    assert Search([wanted]).is_in(title) == is_found


def test_interrupted_export_starts_afresh_without_the_text(project, cli):
    world, requests = project.world, project.emulator.requests
    project.export(filter="status=FAILED")
    project.create_many(1500)
    world.create("fetched", overrides=all_text(NAME))
    world.advance(hours=1)
    project.emulator.intercept = lambda _: error_reply(403, "No") if len(requests) > 10 else None
    assert project.try_export().errors
    assert holds(project.lake / "staging")
    cli("erase", "--matching", NAME, "--yes", "--lake", project.lake)
    assert not holds(project.lake)
    project.emulator.intercept = lambda _: None
    assert project.try_export().errors == []
    assert (len(project.by_id("tasks", "title")), holds(project.lake)) == (1501, False)


class Killed(BaseException):
    """No handler of a failure sees it."""


def erase_until(commits, start, lake, key, monkeypatch):
    """Stops the erasure after that many commits, just before it writes a path with that start or removes one."""
    done, move, remove = [], LocalStorage._move, LocalStorage.remove

    def before(step):
        if len(done) == commits and step.startswith(start):
            raise Killed
        done.extend([step] if step == "manifest.json" else [])

    def failing_remove(storage, paths):
        for path in paths:
            before(f"remove {path}")
            remove(storage, [path])

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(LocalStorage, "_move", lambda *given: before(given[2]) or move(*given))
        patch.setattr(LocalStorage, "remove", failing_remove)
        patch.setattr(LocalStorage, "close", lambda storage: None)
        with open_upgraded(open_storage(lake)) as writer:
            erase_tasks(writer, f"select '{key}' as task_key, 'named' as cause, null as expired_until")


def test_kill_at_each_kind_of_step_loses_nothing_and_the_next_writer_finishes(project, named, monkeypatch):
    key, before = project.world.key(named), answers(project.lake)
    after = without_text_of(before, key)
    steps = [(0, "manifest"), (1, "tables/"), (1, "store/tasks"), (1, "manifest"), (2, "tables/tasks")]
    for number, (commits, start) in enumerate([*steps, (2, "remove store/"), (2, "manifest")]):
        lake = shutil.copytree(project.lake, f"killed-{number}", copy_function=os.link)
        erase_until(commits, start, lake, key, monkeypatch)
        storage = open_storage(lake)
        assert answers(lake) == (after if commits == 2 else before), number
        if start == "store/tasks":
            rebuild(storage)
        else:
            with open_upgraded(storage):
                pass
        assert (answers(lake), holds(lake)) == ((after, False) if commits else (before, True)), number
        assert not is_unfinished(read_manifest(storage))


def test_damaged_log_is_not_written_again_and_skipping_it_leaves_no_copy(project, named, cli):
    lake, file = ("--lake", project.lake), min(project.lake.glob("log/texts/*"))
    file.write_bytes(file.read_bytes().replace(b"DuckDB", b"DuckDb"))
    open_storage(project.lake).write("staging/cut/versions--000001.jsonl", f'{{"task":{{"title":"{NAME}'.encode())
    failed = cli("erase", "named", "--yes", *lake)
    assert (failed.status, f"{file.name} is damaged" in failed.err) == (1, True)
    assert "not finished" in cli("erase", "named", *lake).out
    assert (cli("rebuild", "--skip-damaged", *lake).status, holds(project.lake)) == (0, False)


def test_keep_text_days_erases_tasks_that_ended_that_long_ago_by_the_servers_clock(project, cli, monkeypatch):
    world = project.world
    world.create("old", "COMPLETED", title=NAME)
    late = world.create("late", "WORKING", title="Ends late")
    world.create("waiting", "IDLE", title="Never ends")
    world.advance(days=10)
    world.set_status(late, "FAILED")
    world.advance(days=85)
    project.export(keep_text_days=90)
    assert (erased(project.lake), holds(project.lake)) == ({"old": "keep_text_days"}, False)
    run_count = read_manifest(open_storage(project.lake)).run_count
    assert project.export(keep_text_days=90, full=True).version_count == 0
    assert read_manifest(open_storage(project.lake)).run_count == run_count + 1
    world.advance(days=6)
    project.export(keep_text_days=90)
    assert project.by_id("tasks", "title") == {"old": None, "late": None, "waiting": "Never ends"}

    saved = {"name": f"{world.parent}/tasks/saved", "status": "FAILED", "updateTime": "2020-01-01T00:00:00Z"}
    Path("saved.json").write_text(json.dumps(saved | {"title": NAME}))
    monkeypatch.setenv("TASKLAKE_KEEP_TEXT_DAYS", "90")
    assert (cli("import", "saved.json", "--lake", project.lake).status, holds(project.lake)) == (0, False)


def test_lake_of_the_first_release(cli):
    lake = shutil.copytree(REPOSITORY / "tests/fixtures/lake-format-1", "old")
    title, cost = sql(lake, "select max(title) as title from tasks")[0]["title"], report(lake, "cost")
    assert holds(lake, title)
    assert cli("erase", "--matching", title, "--yes", "--lake", lake).status == 0
    assert (holds(lake, title), report(lake, "cost"), cli("check", "--lake", lake).status) == (False, cost, 0)


def test_lake_in_a_bucket_and_the_copies_on_each_machine(project, cli, monkeypatch):
    lake = "gs://lakes/lake"
    project.world.create("named", overrides=all_text(NAME))
    with BucketStore() as store:
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", store.url)
        monkeypatch.setenv("XDG_CACHE_HOME", str(Path("here").resolve()))
        project.export(lake=lake)
        assert holds(shutil.copytree("here", "there"))
        assert cli("erase", "named", "--yes", "--lake", lake).status == 0
        for name, stored in store.objects.items():
            Path("bucket", name).parent.mkdir(parents=True, exist_ok=True)
            Path("bucket", name).write_bytes(stored.data)
        assert (holds("bucket"), holds("bucket", "/named"), holds("here")) == (False, True, False)
        monkeypatch.setenv("XDG_CACHE_HOME", str(Path("there").resolve()))
        assert (sql(lake, "select title from tasks"), holds("there")) == ([{"title": None}], False)


def test_terminal_is_asked_and_mistakes_change_nothing(project, named, cli, monkeypatch):
    lake, files = ("--lake", project.lake), files_in(project.lake)
    mistakes = {
        ("named", "missing"): "'missing'",
        ("projects/other/locations/us-central1/tasks/named",): project.world.key(named),
        ("--matching", " "): "every task",
        ("--subtree",): "Say what to erase",
    }
    for arguments, said in mistakes.items():
        result = cli("erase", *arguments, "--yes", *lake)
        assert (result.status, said in result.err) == (2, True), arguments
    assert "nothing to erase" in cli("erase", "--matching", "Nobody", "--yes", *lake).out
    for answer in (b"\n", b"y\n"):
        assert files_in(project.lake) == files
        keyboard, terminal = pty.openpty()
        with os.fdopen(keyboard, "wb", buffering=0) as keys, os.fdopen(terminal) as stdin:
            keys.write(answer)
            monkeypatch.setattr(sys, "stdin", stdin)
            assert "for good?" in cli("erase", "named", *lake).err
    assert not holds(project.lake)
