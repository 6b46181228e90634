"""Later releases, simulated as copies of the SQL with some files changed, and their upgrade of a lake.

As a program, it upgrades the lake with a kill at each STEP and prints what readers saw. Arguments: LAKE QUERY STEP...
"""

import json
import os
import shutil
import signal
import sys
from pathlib import Path

import pyarrow.parquet as pq

import tasklake_sql
from support.project import REPOSITORY, run, sql
from tasklake.lake.manifest import read_manifest
from tasklake.lake.rebuild import rebuild
from tasklake.lake.upgrade import open_upgraded
from tasklake.lake.writer import is_published
from tasklake.storage import open_storage

KILLED = [sys.executable, Path(__file__).with_name("killed_export.py"), "kill"]


def release_with(folder, files):
    """The environment of a release in which each file has new text, or has gone through a function."""
    copy = shutil.copytree(tasklake_sql.FOLDER, Path(folder, "tasklake_sql").resolve())
    for name, change in files.items():
        before = (copy / name).read_text() if callable(change) else None
        after = change(before) if callable(change) else change
        assert after != before, name
        (copy / name).write_text(after)
    paths = [copy.parent, REPOSITORY / "tests", os.environ.get("PYTHONPATH")]
    return os.environ | {"PYTHONPATH": os.pathsep.join(str(path) for path in paths if path)}


def as_the_first_release_logged_it(lake):
    shutil.rmtree(lake / "log/tool_steps")
    for folder, column in (("events", "usage_details"), ("versions", "piece_digests")):
        for file in (lake / "log" / folder).iterdir():
            pq.write_table(pq.read_table(file).drop_columns(column), file)
    (lake / "manifest.json").unlink()
    rebuild(open_storage(lake))


def _seen(lake, query):
    manifest = read_manifest(open_storage(lake))
    return {"rows": [list(row.values()) for row in sql(lake, query)], "stale": manifest.stale_tables()}


def _upgrade_with_kills(source, query, *steps):
    Path("nothing.json").write_text("{}")
    for number, step in enumerate(steps):
        lake = shutil.copytree(source, f"killed-{number}")
        result = run(*KILLED, step, "import", "nothing.json", "--lake", lake)
        assert result.status == -signal.SIGKILL, result.err
        killed = _seen(lake, query)
        with open_upgraded(open_storage(lake)) as writer:
            assert is_published(writer.storage, writer.manifest)
        yield {"killed": killed, "recovered": _seen(lake, query), "lake": lake}


if __name__ == "__main__":
    print(json.dumps(list(_upgrade_with_kills(*sys.argv[1:]))))
