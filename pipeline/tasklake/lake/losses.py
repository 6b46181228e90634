"""Rows that the log has lost: finding them, saying what follows, and having exports fetch them again."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from tasklake.graph.models import GRAPH
from tasklake.graph.runner import Runner
from tasklake.lake.draft import Draft
from tasklake.lake.manifest import run_range
from tasklake.lake.migration import REREAD_CALLS

_SKIP = "skip"
_REREAD = "`tasklake export --events` reads them again. Until then, and for deleted tasks, cost is an estimate."
_RECLOSE = "Run `tasklake check`, which names the months and says how to go on."
_CONSEQUENCES = {
    "versions": "`tasklake export --full` fetches the present. Earlier statuses and deleted tasks are lost.",
    "events": _REREAD,
    "texts": "`tasklake export --full` fetches the present text again.",
    "pieces": "`tasklake export --full` fetches the present ledgers. Until then, the longest ones lack lines.",
    "tool_steps": "`tasklake export --events` reads them again, unless their task is deleted.",
    "cursors": "`tasklake export --events` reads those tasks' events again, and keeps none twice.",
    "sightings": "`tasklake export --full` finds again which tasks are deleted.",
    "spend_changes": "Each task keeps its tokens, but their estimates can move to another month.",
    "ledger_drops": "The spend of tasks that were deleted then may be counted wrongly.",
    "agents": "`tasklake export --full` reads each agent's present model. Earlier models are lost.",
    "terms": "The lake has gone back to its earlier terms, if it has any. See `tasklake terms`.",
    "alerts": "Alerts that were sent then may be sent again.",
    "closes": _RECLOSE,
    "closed_lines": _RECLOSE,
    "closed_labels": _RECLOSE,
    "erasures": "Run `tasklake sql 'from erasures'`, and erase again any task that is missing there.",
}
READ_FROM_STREAMS = ("events", "tool_steps", REREAD_CALLS)


class Loss(NamedTuple):
    """What a folder of the log held of these runs."""

    folder: str
    first_run: int
    last_run: int

    @classmethod
    def of_file(cls, path: str) -> "Loss":
        return cls(path.split("/")[1], *run_range(path))

    def __str__(self) -> str:
        runs = f"runs {self.first_run} to {self.last_run}" if self.last_run > self.first_run else f"run {self.last_run}"
        return f"log/{self.folder} of {runs}"

    @property
    def consequence(self) -> str:
        return _CONSEQUENCES.get(self.folder, "Only that record is lost, and no task or spend.")

    @property
    def action(self) -> str:
        """How `log_actions` records that the user chose to go on without it."""
        return f"{_SKIP} {self.folder} {self.first_run} {self.last_run}"


def skipped_losses(runner: Runner) -> list[Loss]:
    actions = runner.defined_relation("log_actions").select("action").distinct().fetchall()
    records = (action.split()[1:] for (action,) in actions if action.startswith(f"{_SKIP} "))
    return sorted(Loss(folder, int(first), int(last)) for folder, first, last in records)


def unnoticed_losses(runner: Runner, known: Iterable[Loss] = ()) -> list[Loss]:
    """One for each folder with gaps that no rebuild has skipped, and that are not among the `known`."""
    known = [*known, *skipped_losses(runner)]
    gaps: dict[str, list[int]] = {}
    for folder, run in runner.relation("log_gaps").fetchall():
        if not any(loss.folder == folder and loss.first_run <= run <= loss.last_run for loss in known):
            gaps.setdefault(folder, []).append(run)
    return [Loss(folder, min(runs), max(runs)) for folder, runs in sorted(gaps.items())]


def mend_log(draft: Draft, losses: Collection[Loss]) -> None:
    if any(loss.folder == "sightings" for loss in losses):
        draft.append_log("log_sightings", f"from {draft.runner.define('unsighted_tasks')} where scope is not null")
    if runs := [loss.first_run for loss in losses if loss.folder in READ_FROM_STREAMS]:
        _rewind_cursors(draft, min(runs))
    draft.runner.forget_all()


def _rewind_cursors(draft: Draft, lost_run: int) -> None:
    """Each stream goes on from where it stood before that run."""
    kept = []
    for file in draft.manifest.log_files("log_cursors"):
        first, last = run_range(file.path)
        if last < lost_run:
            kept.append(file)
        elif first < lost_run:
            earlier = f"from ({draft.database.scan(GRAPH['log_cursors'], [file])}) where run_number < {lost_run}"
            kept += filter(None, [draft.write_log_file("log_cursors", earlier, first, lost_run - 1)])
    draft.manifest.log["cursors"] = kept
