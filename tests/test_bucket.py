"""A lake on gs://, against gcp-storage-emulator, and against a store that enforces preconditions."""

import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest

from support.bucket_store import BucketStore
from support.project import TASKLAKE, report, run, sql
from support.servers import free_port, running
from tasklake.emulator.world import Usage
from tasklake.storage import open_storage
from tasklake.storage.base import MANIFEST, LakeBusy, Overtaken
from tasklake.storage.cache import Cache
from tasklake.storage.lease import LEASE_SECONDS, Lease

LAKE = "gs://lakes/lake"


@pytest.fixture(autouse=True)
def copies(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return lambda: sorted((tmp_path / "cache").rglob("*.parquet"))


@pytest.fixture
def store(monkeypatch):
    with BucketStore() as store:
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", store.url)
        yield store


@pytest.fixture
def bucket(monkeypatch):
    monkeypatch.setattr("tasklake.storage.objects.WRITE_INTERVAL_SECONDS", 0)  # Other tests hold it to the limit.
    port = free_port()
    command = [
        sys.executable,
        "-m",
        "gcp_storage_emulator",
        "start",
        "--host=127.0.0.1",
        f"--port={port}",
        "--in-memory",
    ]
    with running([*command, "--default-bucket=lakes"], f"http://127.0.0.1:{port}/storage/v1/b/lakes"):
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", f"http://127.0.0.1:{port}")
        yield f"http://127.0.0.1:{port}/storage/v1/b/lakes/o"


def test_lake_in_a_bucket_exports_reports_checks_and_rebuilds(project, bucket, cli):
    task = project.world.create(status="WORKING", parent=project.world.create())
    lake = ("--lake", "gs://lakes/team/lake")
    for _ in range(2):
        project.world.spend(task, 21)
        assert cli(*project.export_command, "--events", *lake)[:2] == (0, "")
    assert cli("rebuild", *lake).status == cli("check", *lake).status == 0
    cost = run(*TASKLAKE, "report", "cost", "--format=json", *lake)
    assert ([row["tokens"] for row in cost.json], "Task was destroyed" in cost.err) == ([42], False)
    assert "team/lake/tables/tasks/from-start.parquet" in httpx.get(bucket).text
    missing = cli(*project.export_command, "--lake", "gs://no-such-bucket/lake")
    assert (missing.status, "bucket exists" in missing.err) == (1, True)


def lease_at(moment):
    return Lease(open_storage(LAKE).objects, lambda: moment)


def test_manifest_changed_just_before_the_write_is_not_replaced(store):
    store.put("lake/manifest.json", b"first")
    storage = open_storage(LAKE)
    generation = storage.generation(MANIFEST)
    store.before = lambda request: request.action == "upload" and store.put(request.name, b"another's")
    with pytest.raises(Overtaken):
        storage.swap(MANIFEST, b"mine", generation)
    assert storage.read(MANIFEST) == b"another's"


def test_swap_whose_answer_is_lost_succeeds_and_the_next_waits_a_second(store):
    storage, cuts = open_storage(LAKE), [0]
    store.after = lambda request: cuts.pop() if cuts and request.action == "upload" else None
    storage.swap(MANIFEST, b"second", storage.swap(MANIFEST, b"first", None))
    _, repeated, second = (request.at for request in store.requests if request.action == "upload")
    assert (storage.read(MANIFEST), second - repeated >= 1) == (b"second", True)


def test_lease_has_one_holder_until_it_is_released_and_no_object_is_written_twice(store):
    first = lease_at(0)
    first.acquire()
    first.verify()
    with pytest.raises(LakeBusy, match=r"process \d+"):
        lease_at(LEASE_SECONDS - 1).acquire()
    first.release()
    second = lease_at(1)
    second.acquire()
    second.release()
    names = [request.name for request in store.requests if request.action == "upload"]
    assert len(names) == len(set(names)) == 4


def test_holder_of_a_lapsed_lease_can_neither_commit_nor_release_the_next(store):
    generation = int(store.put("lake/manifest.json", b"first")["generation"])
    first, second = lease_at(0), lease_at(LEASE_SECONDS + 1)
    first.acquire()
    second.acquire()
    with pytest.raises(Overtaken):
        open_storage(LAKE).swap(MANIFEST, b"stale", generation)
    with pytest.raises(Overtaken, match="another took over"):
        first.verify()
    first.release()
    second.verify()
    second.release()


def test_of_writers_that_all_saw_a_free_lease_one_wins(store):
    leases, all_have_looked = [lease_at(0) for _ in range(4)], threading.Barrier(4, timeout=60)
    store.before = lambda request: request.action == "upload" and all_have_looked.wait()

    def won(lease):
        with suppress(LakeBusy):
            lease.acquire()
            return lease

    with ThreadPoolExecutor(4) as pool:
        (winner,) = filter(None, pool.map(won, leases))
    store.before = lambda request: None
    winner.release()


def test_lease_is_taken_early_only_from_a_holder_that_died_on_this_disk(store, tmp_path, monkeypatch):
    dies = f"import os, tasklake.storage as p; p.open_storage({LAKE!r}).lock().acquire(); os._exit(0)"
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    subprocess.run([sys.executable, "-c", dies], check=True)
    # As from another container: the same host name, and no process of that id.
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "another"))
    with pytest.raises(LakeBusy):
        lease_at(time.time()).acquire()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    lease = lease_at(time.time())
    lease.acquire()
    lease.release()


def test_report_fetches_each_file_once_and_only_the_manifest_when_repeated(store, project, copies):
    project.world.spend(project.world.create(status="WORKING"), 21)
    project.export(lake=LAKE)
    open_storage(LAKE).prune_cache([])
    store.take_requests()
    assert [row["tokens"] for row in report(LAKE, "cost")] == [21]
    requests = store.take_requests()
    assert {request.action for request in requests} == {"download"}
    assert len(requests) == len({request.name for request in requests}) == len(copies()) + 1
    assert not any("/verifiers/" in request.name or "/log/" in request.name for request in requests)
    report(LAKE, "cost")
    assert [request.name for request in store.take_requests()] == ["lake/manifest.json"]


def test_no_object_is_written_twice_within_a_second_and_a_staged_file_is_fetched_once(store, project, monkeypatch):
    for name in ("staging.FLUSH_BYTES", "event_queue.BRIEF_SECONDS"):
        monkeypatch.setattr(f"tasklake.export.{name}", 0)
    for task in project.create_many(10, "WORKING"):
        project.world.call_model(task, Usage(1))
        project.world.set_status(task, "COMPLETED")
    project.export(lake=LAKE, events=True)
    requests, written_at = store.take_requests(), {}
    for request in (request for request in requests if request.action in ("upload", "copy")):
        name = request.query.get("to", request.name)
        assert request.at - written_at.get(name, -1) >= 1, name
        written_at[name] = request.at
    staged = [request.name for request in requests if request.action == "download" and "-streams-" in request.name]
    assert len(staged) == len(set(staged)) == 20
    assert len(sql(LAKE, "from model_calls")) == 10


def test_cache_is_private_bounded_and_serves_only_whole_files(store, copies, monkeypatch):
    monkeypatch.setattr("tasklake.storage.cache.MAX_BYTES", 20)
    storage = open_storage(LAKE)
    for name in "abcc":
        store.put(f"lake/store/{name}.parquet", b"....PAR1")
        with Cache(storage.objects).open(f"store/{name}.parquet") as stream:
            assert stream.read() == b"....PAR1"
        copies()[-1].write_bytes(b"....PA")
    assert [file.stat().st_mode & 0o77 for file in copies()] == [0, 0]
    storage.remove(["store/b.parquet", "store/a.parquet"])
    del store.objects["lake/store/c.parquet"]
    assert (len(copies()), storage.checksum("store/c.parquet"), copies()) == (1, None, [])


def test_user_with_no_home_and_no_name_gets_a_temporary_cache(store, monkeypatch):
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    store.put("lake/store/a.parquet", b"....PAR1")
    with Cache(open_storage(LAKE).objects).open("store/a.parquet") as stream:
        assert stream.read() == b"....PAR1"
