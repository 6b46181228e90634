"""Whose turn it is to read a slice of events, and how much of the export's time and requests it may use."""

import logging
import math
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from tasklake.export.event_queue import Reading, Turn
from tasklake.export.scope import Scope
from tasklake.lake.runs import Run
from tasklake.text import about_how_long, counted

log = logging.getLogger(__name__)

# For the tasks that have not changed since the last export. It leaves room in an hourly schedule.
BACKLOG_SECONDS = 30 * 60


@dataclass
class _Tally:
    """Of all the readings of one scope in this export."""

    run: Run
    total: Reading = field(default_factory=lambda: Reading(None))

    def add(self, reading: Reading) -> None:
        total = self.total
        total.has_events = total.has_events if reading.has_events is None else reading.has_events
        total.task_count += reading.task_count
        total.refusals += reading.refusals
        total.failures += reading.failures
        total.error = reading.error


class Backfill:
    """Each scope has an even share of the requests, and passes on what it doesn't need."""

    def __init__(self, scopes: list[Scope], request_limit: int | None) -> None:
        self._is_limited = request_limit is not None
        even_share, self._spare = divmod(request_limit or 0, len(scopes) or 1)
        # A scope that a search finds later in the export starts with none.
        self._shares = Counter(dict.fromkeys(scopes, even_share))
        self._tallies: dict[Scope, _Tally] = {}
        # The one that has waited longest comes first.
        self._unfinished: dict[Scope, _Tally] = {}
        self._until = math.inf

    def limit_of(self, scope: Scope) -> int | None:
        return self._shares[scope] if self._is_limited else None

    def begin(self, renamed: Callable[[Scope], Scope]) -> None:
        """Once every listing is committed. Those may have shown a project's id, by which its scopes now go."""
        self._until = time.time() + BACKLOG_SECONDS
        self._shares = Counter({renamed(scope): share for scope, share in self._shares.items()})
        self._tallies = {renamed(scope): tally for scope, tally in self._tallies.items()}
        self._unfinished = {renamed(scope): self._tallies[renamed(scope)] for scope in self._unfinished}

    def take_turns(self) -> list[tuple[Scope, Turn]]:
        """One for each location at most: its scopes share a quota, and may share tasks."""
        self._pass_on_spare()
        turns: dict[str, tuple[Scope, Turn]] = {}
        for scope, each in self._unfinished.items():
            if (limit := self.limit_of(scope)) != 0:
                turn = Turn(limit, each.run, each.total.has_events, self._until)
                turns.setdefault(scope.parent.location_name, (scope, turn))
        return list(turns.values())

    def note(self, scope: Scope, committed: Run, reading: Reading, is_slice: bool) -> None:
        """Take in a committed listing, or a slice, whose counts go to its listing's run."""
        tally = self._tallies.setdefault(scope, _Tally(committed))
        if is_slice:
            tally.run.add(committed)
        tally.add(reading)
        self._shares[scope] -= reading.request_count
        self._unfinished.pop(scope, None)
        if not reading.has_more or (is_slice and not reading.request_count):
            self.leave_out(scope)
            return
        self._unfinished[scope] = tally
        if self.limit_of(scope) != 0:
            _tell_progress(scope, tally, reading, is_slice)

    def leave_out(self, scope: Scope) -> None:
        self._unfinished.pop(scope, None)
        self._shares[scope], self._spare = 0, self._spare + self._shares[scope]

    def errors(self) -> dict[Scope, str]:
        return {scope: fault for scope, each in self._tallies.items() if (fault := each.total.fault)}

    def warnings(self) -> list[str]:
        """Each thing once, for the whole export."""
        tallies, errors = self._tallies.values(), self.errors()
        warnings = []
        if any(each.total.has_events is False for each in tallies):
            warnings.append(
                "This server does not offer ListTaskEvents. The tasks are exported, but their cost is an estimate "
                "that leaves out cached input. Add --no-events to stop asking."
            )
        if refusals := [text for each in tallies for text in each.total.refusals]:
            warnings.append(
                f"The account may not read the events of {counted(len(refusals), 'task')}, whose cost stays an "
                f"estimate. {refusals[0]} If it has that, only the agent's owner may read them."
            )
        if failures := [
            text for scope, each in self._tallies.items() if scope not in errors for text in each.total.failures
        ]:
            warnings.append(
                f"The events of {counted(len(failures), 'task')} are left for the next export. {failures[0]}"
            )
        if time.time() > self._until and any(each.run.unread_count for each in tallies):
            minutes = counted(round(BACKLOG_SECONDS / 60), "minute")
            warnings.append(f"An export reads earlier events for at most {minutes}. The next one goes on from here.")
        return warnings

    def _pass_on_spare(self) -> None:
        for place, scope in enumerate(self._unfinished):
            share = math.ceil(self._spare / (len(self._unfinished) - place))
            self._shares[scope] += share
            self._spare -= share


def _tell_progress(scope: Scope, tally: _Tally, reading: Reading, is_slice: bool) -> None:
    if not is_slice:
        log.info("%s: the tasks are committed, so reports work already. Their events follow, largest first.", scope)
        return
    left = reading.left_count or 0
    tasks, length = counted(tally.total.task_count, "task"), about_how_long(left * (reading.seconds_per_task or 0))
    log.info("%s: the events of %s are committed, with %s to go (%s).", scope, tasks, f"{left:,}", length)
