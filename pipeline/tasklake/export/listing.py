"""Following chains of ListTasks pages into staging."""

from collections.abc import Callable
from datetime import datetime

from tasklake.api.client import RUNNING_STATUSES, Client, TokenRefused
from tasklake.api.pace import for_each
from tasklake.api.tasks import TaskPage
from tasklake.errors import TasklakeError
from tasklake.export.scope import Progress, Scope
from tasklake.export.staging import Chain, Staging

MAX_RESTARTS = 3
MAX_EMPTY_PAGES = 1000
NEWEST_FIRST, OLDEST_FIRST, LATEST_CHANGE_FIRST = "create_time desc", "create_time", "update_time desc"


class Pager:
    """One chain of pages. It starts again if a token expires, and never spins."""

    def __init__(self, listing: "Listing", name: str, order: str, filter: str, chain: Chain | None = None) -> None:
        self.chain = chain or Chain()
        self.is_in_order = True
        self._listing = listing
        self._name = name
        self._order = order
        self._filter = filter
        self._tokens: set[int] = set()
        self._restarts = 0
        self._empty_pages = 0

    def follow(self, is_far_enough: Callable[[], bool] = lambda: False) -> None:
        while not self.chain.is_at_end and not is_far_enough():
            self.step()

    def step(self) -> datetime:
        """Fetch and stage one page. Returns the server's time."""
        page, now = self._fetch()
        self._refuse_spinning(page)
        after = Chain(page.next_token, self._reach(page), is_at_end=page.next_token is None)
        self._listing.staging.add_tasks(page.versions, page.rejects, now, (self._name, after))
        # Only now, so that the other end never stops on the strength of a page that is not staged.
        self.chain = after
        self._listing.progress.advance(len(page.versions))
        return now

    def _fetch(self) -> tuple[TaskPage, datetime]:
        while True:
            try:
                return self._listing.client.list_tasks(
                    self._listing.scope.parent, self._order, self._filter, self.chain.token
                )
            except TokenRefused:
                self._restarts += 1
                if self._restarts > MAX_RESTARTS:
                    raise
                self.chain, self._tokens = Chain(), set()

    def _refuse_spinning(self, page: TaskPage) -> None:
        self._empty_pages = 0 if page.versions or page.rejects else self._empty_pages + 1
        if hash(page.next_token) in self._tokens:
            raise TasklakeError("The server repeated a page token, so the listing would never end. Try again later.")
        if self._empty_pages > MAX_EMPTY_PAGES:
            raise TasklakeError(f"The server sent over {MAX_EMPTY_PAGES} empty pages in a row. Try again later.")
        self._tokens.add(hash(page.next_token))

    def _reach(self, page: TaskPage) -> datetime | None:
        """The time that the chain has come to, or None once the server is seen not to keep the order."""
        times = times_of(page, self._order)
        if not keeps_order(times, self._order):
            self.is_in_order = False
        if not self.is_in_order:
            return None
        return times[-1] if times else self.chain.reached


class Listing:
    """The three ways to list one scope."""

    def __init__(self, client: Client, scope: Scope, staging: Staging, progress: Progress) -> None:
        self.client = client
        self.scope = scope
        self.staging = staging
        self.progress = progress

    def changes(self) -> Pager:
        return Pager(self, "changes", LATEST_CHANGE_FIRST, self.scope.filter)

    def running(self) -> None:
        if running := running_filter(self.scope):
            Pager(self, "running", NEWEST_FIRST, running).follow()

    def everything(self) -> bool:
        """List from both ends of create_time until they meet. Returns whether one page held it all."""
        saved = self.staging.checkpoint.chains
        newest = Pager(self, "newest", NEWEST_FIRST, self.scope.filter, saved.get("newest"))
        oldest = Pager(self, "oldest", OLDEST_FIRST, self.scope.filter, saved.get("oldest"))
        if "newest" not in saved:
            newest.step()
            if newest.chain.is_at_end:
                return True

        def have_met() -> bool:
            down, up = newest.chain, oldest.chain
            # They must pass each other: where they only reach the same time, tasks with that time may lie between.
            return down.is_at_end or up.is_at_end or bool(down.reached and up.reached and up.reached > down.reached)

        ends = [(newest, have_met), (oldest, lambda: have_met() or not oldest.is_in_order)]
        for_each(ends, lambda end: end[0].follow(end[1]), self.client.transport.stop, thread_count=2)
        # An end may have started again after the other stopped.
        newest.follow(have_met)
        return False


def running_filter(scope: Scope) -> str | None:
    """How a server reads two conditions on the status is not documented. Running tasks are then fetched by name."""
    if "status" in scope.filter.replace(".status", ""):
        return None
    # OR binds tighter than AND, so the two filters need no brackets.
    statuses = " OR ".join(f"status={status}" for status in RUNNING_STATUSES)
    return " AND ".join(filter(None, [scope.filter, statuses]))


def times_of(page: TaskPage, order: str) -> list[datetime]:
    texts = (each.updated_at if order == LATEST_CHANGE_FIRST else each.created_at for each in page.versions)
    return [datetime.fromisoformat(text) for text in texts if text]


def keeps_order(times: list[datetime], order: str) -> bool:
    return times == sorted(times, reverse=order != OLDEST_FIRST)


def follow_back_to(pager: Pager, horizon: datetime) -> None:
    pager.follow(lambda: pager.chain.reached is not None and pager.chain.reached < horizon)
