"""Trying all that an export needs, with a few requests and no change to the lake. No line holds a task's text."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import msgspec

from tasklake.api.auth import Credentials, find_credentials
from tasklake.api.client import Client, EventsUnavailable, FilterRefused, Mask, TokenRefused
from tasklake.api.findings import findings_in_words
from tasklake.api.names import RETIRED_BECAUSE, how_to_exclude, parse_endpoint
from tasklake.api.pace import RateLimit
from tasklake.api.places import RESOURCE_MANAGER
from tasklake.api.replies import Refused, TaskRefused
from tasklake.api.tasks import AgentUnavailable, Reject, TaskPage, Version
from tasklake.delivery.outputs import LABEL, Output, declared_outputs
from tasklake.errors import TasklakeError, as_failure
from tasklake.export.fetch import new_run, open_client
from tasklake.export.listing import (
    LATEST_CHANGE_FIRST,
    NEWEST_FIRST,
    OLDEST_FIRST,
    keeps_order,
    running_filter,
    times_of,
)
from tasklake.export.scope import Scope
from tasklake.export.sources import Sources
from tasklake.export.steps import NO_TASK, are_emulated, is_emulated, scopes_of
from tasklake.finance.bill.file import bill_rows
from tasklake.finance.recording import refuse_unmeant
from tasklake.graph.own import OwnFile
from tasklake.lake.database import working_database
from tasklake.lake.manifest import Manifest, find_manifest, refuse_unknown_log
from tasklake.lake.writer import refuse_mixing
from tasklake.render.destination import refuse_harm
from tasklake.reports.catalog import Report
from tasklake.reports.options import Options, parse_options
from tasklake.reports.own_reports import blamed_on, define_own
from tasklake.reports.reader import open_reader, reader_of
from tasklake.run import check_export
from tasklake.settings import Settings, notify_urls
from tasklake.storage import open_storage
from tasklake.terms.stated import default_terms, named_terms, names_terms
from tasklake.text import counted

OK, WARNING, FAILED, SKIPPED = "ok", "warning", "FAILED", "skipped"
# Pages may be empty, so it may take several to see a task.
MOST_PAGES = 5
Verdict = tuple[str, str]


class Line(NamedTuple):
    subject: str
    verdict: str
    text: str


def dry_run(settings: Settings, other_trials: Mapping[str, Callable[[], str]]) -> Iterator[Line | Scope]:
    """A scope comes before its own lines. Only what would make the export fail is FAILED."""
    check_export(settings, notify_urls(settings))
    scopes = scopes_of(fetching := settings.fetching)
    # Whether or not a search is due, since the export will need one within a day.
    sources = Sources(scopes, msgspec.structs.replace(fetching, full=True))
    yield _tried("lake", partial(_try_lake, settings, sources))
    for subject, trial in (*trials(settings), *other_trials.items()):
        yield _tried(subject, partial(_passed, trial))
    is_demo = _is_demo(settings)
    yield (signed_in := _tried("credentials", partial(_try_credentials, settings, is_demo)))
    if signed_in.verdict == FAILED:
        return
    sees_no_task = True
    if any(scope.parent.is_wildcard for scope in scopes):
        yield (search := _tried("search", partial(_try_search, settings, sources, is_demo)))
        yield from (Line("search", WARNING, refusal) for refusal in sources.refusals())
        sees_no_task = search.verdict == OK
    for scope in sources.scopes():
        yield scope
        with open_client(scope, fetching, RateLimit(fetching.max_rpm), is_demo, new_run(scope)) as client:
            calls = _Calls(client, scope, partial(_is_deleted, sources, scope, is_demo))
            yield from calls.lines(fetching.events)
        sees_no_task &= calls.sees_no_task
    if sees_no_task:
        yield Line("tasks", WARNING, NO_TASK)


def _passed(trial: Callable[[], str]) -> Verdict:
    return OK, trial()


def _is_deleted(sources: Sources, scope: Scope, is_demo: bool) -> bool:
    sources.look_for_deletions([scope.parent], is_demo)
    return sources.retirement_of(scope) is not None


def _tried(subject: str, attempt: Callable[[], Verdict]) -> Line:
    try:
        return Line(subject, *attempt())
    except TaskRefused as refusal:
        return Line(subject, WARNING, f"{refusal} The export would go on, and estimate the cost of each such task.")
    except (TasklakeError, OSError) as error:
        return Line(subject, FAILED, str(as_failure(error)))


def _is_demo(settings: Settings) -> bool:
    try:
        return is_emulated(settings.lake, settings.fetching)
    except (TasklakeError, OSError):
        return False  # The lake's line has said why.


def _try_lake(settings: Settings, sources: Sources) -> Verdict:
    storage = open_storage(settings.lake)
    refuse_mixing(storage, is_emulated(settings.lake, settings.fetching))
    manifest = find_manifest(storage) or Manifest()
    refuse_unknown_log(storage, manifest)
    with working_database(storage) as database:
        sources.recall(database.runner_over(manifest))
    storage.try_writing()
    return OK, f"{storage.url} can be written" + ("." if manifest.run_count else ", and would be a new lake.")


def _try_credentials(settings: Settings, is_demo: bool) -> Verdict:
    credentials = (
        Credentials() if is_demo else find_credentials(parse_endpoint(settings.fetching.endpoint or RESOURCE_MANAGER))
    )
    credentials.headers()
    return OK, credentials.description


def _try_search(settings: Settings, sources: Sources, is_demo: bool) -> Verdict:
    sources.search(is_demo)
    if error := sources.error():
        return FAILED, error
    if are_emulated(settings.fetching, {each.project for each in sources.findings}) != is_demo:
        refuse_mixing(open_storage(settings.lake), not is_demo)
    return OK, f"{findings_in_words(sources.findings)}."


class _Calls:
    """Each call and order that the export of one scope makes."""

    def __init__(self, client: Client, scope: Scope, is_deleted: Callable[[], bool]) -> None:
        self.sees_no_task = False
        self._is_deleted = is_deleted
        self._client = client
        self._scope = scope
        self._has_listed = False
        self._tasks: list[Version] = []
        self._rejects: list[Reject] = []

    def lines(self, with_events: bool) -> Iterator[Line]:
        yield _tried(f"ListTasks by {NEWEST_FIRST}", self._list_first)
        if not self._has_listed:
            return  # The other calls would only say the same.
        for order in (OLDEST_FIRST, LATEST_CHANGE_FIRST):
            yield _tried(f"ListTasks by {order}", partial(self._list, order))
        self.sees_no_task = not (self._tasks or self._rejects)
        if running := running_filter(self._scope):
            yield _tried("ListTasks of running tasks", partial(self._list_running, running))
        calls = {"GetTask": self._get_task, "GetAgent": self._get_agent}
        for name, call in (calls | ({"ListTaskEvents": self._list_events} if with_events else {})).items():
            yield _tried(name, call) if self._tasks else Line(name, SKIPPED, "There is no task to try it with.")
        for name, mask in self._client.masks.items():
            if mask.is_accepted is not None:
                yield Line(f"field mask of {name}", *_judge_mask(mask))
        if reasons := sorted({reject.reason for reject in self._rejects}):
            yield Line("records", WARNING, f"Some can't be read, and would be set aside: {'; '.join(reasons[:3])}.")

    def _list_first(self) -> Verdict:
        try:
            verdict = self._list(NEWEST_FIRST)
        except Refused as refusal:
            if self._is_deleted():
                return WARNING, f"The export would retire it, as {RETIRED_BECAUSE['deleted']}."
            return FAILED, f"{refusal} {how_to_exclude([str(self._scope)])}"
        self._has_listed = verdict[0] != FAILED
        return verdict

    def _list(self, order: str) -> Verdict:
        pages = [self._page(order, self._scope.filter, None)]
        while (token := pages[-1].next_token) and len(pages) < (2 if self._tasks else MOST_PAGES):
            pages.append(self._page(order, self._scope.filter, token))
            if pages[-1].next_token == token:
                return FAILED, "The server repeated a page token, so the listing would never end."
        if not all(keeps_order(times_of(page, order), order) for page in pages):
            return WARNING, "The server does not keep this order, so exports would list more than they need."
        task_count = sum(len(page.versions) for page in pages)
        return OK, f"{counted(task_count, 'task')} on {counted(len(pages), 'page')}."

    def _list_running(self, filter: str) -> Verdict:
        try:
            return OK, f"{counted(len(self._page(NEWEST_FIRST, filter, None).versions), 'task')} on 1 page."
        except FilterRefused as error:
            return WARNING, f"Each export would list every task instead. {error}"

    def _page(self, order: str, filter: str, token: str | None) -> TaskPage:
        page, _ = self._client.list_tasks(self._scope.parent, order, filter, token)
        self._tasks += page.versions
        self._rejects += page.rejects
        return page

    def _get_task(self) -> Verdict:
        if not (reply := self._client.get_task(self._tasks[0].task_key)):
            return WARNING, "A task that was just listed got HTTP 404, which an export takes for a deletion."
        self._rejects += reply[0].rejects
        return OK, "1 task."

    def _get_agent(self) -> Verdict:
        if not (task := next((each for each in self._tasks if each.agent and not each.has_model), None)):
            return SKIPPED, "No task that was listed needs its agent's model."
        try:
            self._client.get_agent(f"{task.task_key.rpartition('/tasks/')[0]}/agents/{task.agent}")
        except AgentUnavailable as error:
            return WARNING, f"Tasks that name no model would be unpriced ({error}). It needs aiplatform.agents.get."
        return OK, "1 agent."

    def _list_events(self) -> Verdict:
        if not (task := next((each for each in self._tasks if each.agent), None)):
            return SKIPPED, "No task that was listed has an agent."
        ask = partial(self._client.list_events, task.task_key, str(task.agent))
        try:
            pages = [ask(None)[0]]
            pages += [ask(pages[0].next_token)[0]] if pages[0].next_token else []
        except EventsUnavailable as error:
            return (
                WARNING,
                f"The server does not offer it ({error}), so the export would read no events, and estimate cost.",
            )
        except TokenRefused as error:
            verdict = FAILED if task.status in ("COMPLETED", "FAILED", "CANCELLED") else WARNING
            return verdict, f"The server refuses its own page token ({error}), so only a first page could be read."
        self._rejects += [reject for page in pages for reject in page.rejects]
        event_count = sum(page.event_count for page in pages)
        return OK, f"{counted(event_count, 'event')} on {counted(len(pages), 'page')}."


def _judge_mask(mask: Mask) -> Verdict:
    if mask.is_accepted:
        return OK, "Accepted."
    return WARNING, f"Refused ({mask.refusal}). Replies would be larger, and the same fields would be kept."


def trials(settings: Settings) -> Iterator[tuple[str, Callable[[], str]]]:
    """Each subject, with a function that says how it went or raises why it would fail."""
    if names_terms(settings.terms):
        yield "terms", partial(_try_terms, settings)
    for output in declared_outputs(settings.outputs, settings.lake, settings.reading, settings.dashboard):
        yield f"output {output.path}", partial(_try_output, output, settings)


def _try_terms(settings: Settings) -> str:
    named, storage = named_terms(settings.terms), open_storage(settings.lake)
    if (manifest := find_manifest(storage)) and manifest.run_count:
        with open_reader(storage, parse_options(settings.reading)) as reader:
            refuse_unmeant(reader, (reader.snapshot.recorded or default_terms(reader.snapshot.closing_zone)) | named)
    prices = (
        f" {settings.terms.prices} has {counted(len(named['prices']['rates']), 'rate')}."
        if settings.terms.prices
        else ""
    )
    return f"They can be recorded.{prices}"


def _try_output(output: Output, settings: Settings) -> str:
    place = replace(output, path=LABEL.sub("value", output.path)).place
    refuse_harm(place, open_storage(settings.lake).url)
    with closing(open_storage(place.rpartition("/")[0] if isinstance(place, str) else place.parent)) as folder:
        folder.try_writing()
    named_terms(output.options.what_if)
    if output.report and ("bill" in output.options.own or isinstance(output.report.model, OwnFile)):
        _try_report(output.report, output.options, settings.lake)
    return f"{output.name} can be written."


def _try_report(report: Report, options: Options, lake: str) -> None:
    """A query of the user's own is planned and not run. The task of a --root may only come with the export."""
    storage, options = open_storage(lake), replace(options, root=None)
    with working_database(storage) as database:
        reader = reader_of(database, find_manifest(storage) or Manifest(), options)
        if isinstance(report.model, OwnFile):
            with blamed_on(report.model, storage):
                define_own(reader.runner, storage, report.model, options.params)
                reader.report(report, limit=0).fetchall()
        else:
            bill_rows(reader)
