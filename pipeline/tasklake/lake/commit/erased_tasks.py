"""Keeping the text of erased tasks from coming back."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable
from hashlib import sha256

from tasklake.api.free_text import without_text
from tasklake.api.names import ProjectIds
from tasklake.api.tasks import Version
from tasklake.graph.runner import Purpose, Runner
from tasklake.lake.database import working_database
from tasklake.lake.manifest import Manifest
from tasklake.lake.projects import project_ids
from tasklake.storage.base import Storage


class ErasedTasks:
    """Held as sorted digests of their keys, since `keep_text_days` may have erased millions."""

    def __init__(self, storage: Storage, manifest: Manifest) -> None:
        self._digests = array("q")
        self._ids = ProjectIds()
        if manifest.log_files("log_erasures"):
            with working_database(storage) as database:
                runner = Runner(database.connection, lambda model: database.stored(manifest, model), Purpose.READING)
                self._ids = project_ids(runner)
                for (digests,) in runner.relation("erased_digests").iter_rows():
                    self._digests.extend(digests)

    def drop_text(self, versions: Iterable[Version]) -> None:
        """Change those of erased tasks, in place."""
        for version in versions if self._digests else ():
            if version.task_key in self and (bare := without_text(version.task)):
                version.task, version.digest = bare

    def __contains__(self, task_key: str) -> bool:
        digest = int(sha256(self._ids.name_by_id(task_key).encode()).hexdigest()[:15], 16)  # As in digest_of_key.
        place = bisect_left(self._digests, digest)
        return place < len(self._digests) and self._digests[place] == digest
