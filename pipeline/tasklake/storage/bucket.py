"""A lake on Cloud Storage, through gcsfs."""

import logging
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterable
from pathlib import Path

import duckdb

from tasklake.api.names import is_loopback
from tasklake.errors import TasklakeError, UsageError
from tasklake.storage.base import SCRATCH, Lock, Overtaken, Storage, crc32_of
from tasklake.storage.cache import Cache, never_changes
from tasklake.storage.lease import Lease
from tasklake.storage.objects import WRITE_INTERVAL_SECONDS, Objects


class BucketStorage(Storage):
    """Each write of an object is atomic and durable by itself."""

    write_interval_seconds = WRITE_INTERVAL_SECONDS

    def __init__(self, objects: Objects) -> None:
        self.url = objects.url
        self.objects = objects
        self._cache = Cache(objects)
        self._lease: Lease | None = None
        self._scratch: Path | None = None

    def locate(self, path: str) -> str:
        return f"{self.url}/{path}"

    def read(self, path: str) -> bytes | None:
        return self.objects.read(path)

    def checksum(self, path: str) -> int | None:
        # So that what is read next is what was checked, or what is then restored from a backup.
        self._cache.forget([path])
        with tempfile.TemporaryDirectory(prefix="tasklake-") as folder:
            if not self.objects.download(path, file := Path(folder, "file")):
                return None
            with file.open("rb") as stream:
                return crc32_of(stream)

    def write(self, path: str, data: bytes, *, durable: bool = True) -> None:
        self._stop_if_overtaken()
        self.objects.write(path, data)

    def try_writing(self) -> None:
        path = f"{SCRATCH}/dry-run-{uuid.uuid4().hex}"
        self.swap(path, b"tasklake", None)
        self.objects.remove([path])
        self.objects.listing(SCRATCH)

    def generation(self, path: str) -> int | None:
        return self.objects.generation(path)

    def swap(self, path: str, data: bytes, generation: int | None) -> int:
        # The precondition is what decides. This look is for emulators, which ignore it.
        if self.generation(path) != generation:
            raise Overtaken(self.url)
        return self.objects.replace(path, data, generation)

    def take(self, source: Path, path: str) -> None:
        self._stop_if_overtaken()
        self.objects.upload(source, path)
        if never_changes(path):
            self._cache.take(source, path)
        source.unlink(missing_ok=True)

    def link(self, source: str, path: str) -> None:
        self._stop_if_overtaken()
        self.objects.copy(source, path)

    def sizes(self, folder: str) -> dict[str, int]:
        return {path: listed.size for path, listed in self.objects.listing(folder).items()}

    def remove(self, paths: Iterable[str]) -> None:
        paths = list(paths)
        self._stop_if_overtaken()
        self._cache.forget(paths)
        self.objects.remove(paths)

    def prune_cache(self, kept: Iterable[str]) -> None:
        self._cache.keep_only(kept)

    def scratch_folder(self) -> Path:
        if self._scratch is None:
            self._scratch = Path(tempfile.mkdtemp(prefix="tasklake-"))
        return self._scratch

    def lock(self) -> Lock:
        self._lease = Lease(self.objects)
        return self._lease

    def attach(self, connection: duckdb.DuckDBPyConnection) -> None:
        from tasklake.storage.mount import Mount  # Needs fsspec, which comes with gcsfs.

        connection.register_filesystem(Mount(self.objects, self._cache))

    def close(self) -> None:
        if self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)
            self._scratch = None

    def _stop_if_overtaken(self) -> None:
        if self._lease:
            self._lease.verify_if_late()


def open_bucket(url: str) -> BucketStorage:
    root = url.partition("://")[2].strip("/")
    if not root:
        raise UsageError(f"{url} names no bucket. Use the form gs://BUCKET/PATH.")
    # Otherwise gcsfs asks Google over gRPC what kind of bucket it is, whatever the endpoint.
    os.environ.setdefault("GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT", "false")
    try:
        import gcsfs
    except ImportError:
        raise UsageError(
            "A gs:// lake needs gcsfs. Install tasklake with its gcs extra: pip install '.[gcs]'."
        ) from None
    from google.auth.exceptions import GoogleAuthError

    # It logs a traceback for each error that it also raises.
    logging.getLogger("gcsfs").setLevel(logging.CRITICAL)
    emulator = os.environ.get("STORAGE_EMULATOR_HOST", "")
    token = "anon" if is_loopback(emulator if "://" in emulator else f"//{emulator}") else "google_default"
    try:
        return BucketStorage(Objects(gcsfs.GCSFileSystem(token=token, use_listings_cache=False), root))
    except (GoogleAuthError, ValueError):
        raise TasklakeError(
            f"No usable Google credentials for {url}. Run `gcloud auth application-default login`, or set "
            "GOOGLE_APPLICATION_CREDENTIALS."
        ) from None
