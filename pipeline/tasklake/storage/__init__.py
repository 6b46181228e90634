"""Where files live: a folder or a bucket, and the lock that allows one writer."""

import os
from pathlib import Path

from tasklake.errors import UsageError
from tasklake.storage.base import Storage
from tasklake.storage.local import LocalStorage


def open_storage(location: str | os.PathLike[str]) -> Storage:
    text = os.fspath(location)
    if text.startswith(("gs://", "gcs://")):
        from tasklake.storage.bucket import open_bucket

        return open_bucket(text)
    if "://" in text:
        raise UsageError(f"{text} is not a place for a lake. Give a folder, or gs://BUCKET/PATH.")
    return LocalStorage(Path(text))
