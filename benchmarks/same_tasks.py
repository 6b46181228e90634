"""Fails unless each folder holds the same tasks, once. Arguments: COUNT FOLDER...

A process of its own, because a child's peak memory starts from its parent's.
"""

import sys

import duckdb

count, *folders = sys.argv[1:]
query = "select count(*), count(distinct name), sum(hash(name, status)) from read_parquet(?)"
found = {duckdb.execute(query, [f"{folder}/*.parquet"]).fetchall()[0] for folder in folders}
if len(found) != 1 or next(iter(found))[:2] != (int(count), int(count)):
    sys.exit(f"Expected the same {count} tasks in {folders}; found {found}.")
