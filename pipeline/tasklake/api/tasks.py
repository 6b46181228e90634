"""Turning replies into checked tasks and rejects, in memory. What leaves here is safe to write."""

import json
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from hashlib import sha256
from itertools import chain
from typing import Any, NamedTuple

import msgspec

from tasklake.api.messages import Agent, Attribution, Message, Schedule, Task, Verifier
from tasklake.api.names import TASK_NAME
from tasklake.api.replies import BrokenReply
from tasklake.errors import TasklakeError

MAX_TASK_BYTES = 15 * 2**20
# A ledger with more lines is kept in pieces, so that a new version of it logs only the pieces that have changed.
LONGEST_WHOLE_LEDGER = 100
USUAL_PIECE_LINES, MOST_PIECE_LINES = 64, 512
_encode = msgspec.json.Encoder(order="deterministic").encode  # Labels arrive in any order.


class Text(msgspec.Struct, omit_defaults=True, gc=False):
    """A task's free text. The lists follow its goals, and `criteria` each goal's verifiers too."""

    title: str | None = None
    summary: str | None = None
    status_detail: str | None = None
    goal_names: list[str | None] | None = None
    goal_specs: list[str | None] | None = None
    criteria: list[list[str | None]] | None = None

    def words(self) -> Iterator[str]:
        lists = (self.goal_names, self.goal_specs, *(self.criteria or ()))
        return filter(None, chain((self.title, self.summary, self.status_detail), *filter(None, lists)))


class Piece(msgspec.Struct, gc=False):
    """Neighbouring lines of a long ledger."""

    task_key: str
    digest: int
    lines: msgspec.Raw


class Version(msgspec.Struct, omit_defaults=True, gc=False):
    """One sighting of a task, with the facts that an export steers by beside its kept JSON."""

    task_key: str
    agent: str | None
    parent_task_id: str | None
    root_task_id: str | None
    status: str | None
    reason: str | None
    created_at: str | None
    updated_at: str | None
    status_updated_at: str | None
    digest: int
    task: msgspec.Raw
    has_model: bool
    fetch_number: int
    is_listed: bool
    observed_at: str | None = None
    text: Text | None = None
    text_digest: int | None = None
    piece_digests: list[int] | None = None
    # Staging takes these out, and keeps each once.
    pieces: list[Piece] | None = None


class Reject(msgspec.Struct):
    """A record that can't be read. The reason says where and why, and never quotes a value."""

    name: str | None
    reason: str
    # Tells a record that comes twice from two that are broken alike. Never written.
    fingerprint: int
    observed_at: str | None = None


class TaskPage(NamedTuple):
    versions: list[Version]
    rejects: list[Reject]
    next_token: str | None


class _Page(Message):
    tasks: list[Task] | None = None
    next_page_token: str | None = None
    error: None = None


_decode_page = msgspec.json.Decoder(_Page, strict=False).decode


def read_task_page(body: bytes, with_text: bool) -> TaskPage:
    try:
        page = _decode_page(body)
        return TaskPage([version_of(task, with_text) for task in page.tasks or ()], [], page.next_page_token or None)
    except (ValueError, OverflowError, RecursionError, msgspec.DecodeError):
        # Something in the page is broken: go record by record, to keep the rest.
        records, token = split_page(body, "tasks")
        return TaskPage(*read_tasks(records, with_text), token)


def read_single_task(body: bytes, task_key: str, with_text: bool) -> TaskPage:
    record = load_object(body)
    name = record.get("name")
    match = TASK_NAME.fullmatch(name) if isinstance(name, str) else None
    if match:
        if not task_key.endswith(match[3]):
            raise BrokenReply("GetTask answered with another task")
        # GetTask may spell the project otherwise than ListTasks did, which would count the task twice.
        record["name"] = task_key.removesuffix(match[3]) + match.string[match.end(1) :]
    return TaskPage(*read_tasks([record], with_text), None)


def read_tasks(records: Iterable[Any], with_text: bool) -> tuple[list[Version], list[Reject]]:
    versions, rejects = [], []
    for record in records:
        try:
            versions.append(version_of(msgspec.convert(record, Task, strict=False), with_text))
        except (ValueError, OverflowError, msgspec.ValidationError) as error:
            name = record.get("name") if isinstance(record, dict) else None
            safe_name = name[:300].encode(errors="replace").decode() if isinstance(name, str) else None
            rejects.append(Reject(safe_name, reason_for(error), hash(safe_name or repr(record))))
    return versions, rejects


def reason_for(error: Exception) -> str:
    return "Text is not valid Unicode" if isinstance(error, UnicodeError) else str(error)


def load_object(body: bytes) -> dict[str, Any]:
    try:
        document = json.loads(body.decode(errors="surrogateescape"))
    except RecursionError:
        raise TasklakeError("A reply is nested too deeply to be task data. Check the endpoint.") from None
    except ValueError:
        raise BrokenReply("the reply is cut short or is not JSON") from None
    if not isinstance(document, dict) or document.get("error") is not None:
        raise BrokenReply("the reply is JSON, but not of the Tasks API")
    return document


def split_page(body: bytes, field: str) -> tuple[list[Any], str | None]:
    """A page's unchecked records and its token."""
    page = load_object(body)
    records, token = page.get(field), page.get("nextPageToken")
    if not isinstance(records, list | None) or not isinstance(token, str | None):
        raise BrokenReply(f"the reply is not a page of {field}")
    return records or [], token or None


def version_of(task: Task, with_text: bool) -> Version:
    name = TASK_NAME.fullmatch(task.name)
    if not name:
        raise ValueError("Expected projects/P/locations/L[/agents/A]/tasks/T - at `$.name`")
    _check_times(task)
    task_key, text = name[1] + name[3], _take_text(task)
    text_json = _encode(text) if text and with_text else b""
    pieces = _take_long_ledger(task, task_key)
    kept = _encode(task)
    # The name is left out, because a task has two and either may come back.
    content = b"".join([kept[len(task.name) + 10 :], *(piece.lines for piece in pieces)])
    if len(content) + len(text_json) > MAX_TASK_BYTES:
        raise ValueError(f"The kept fields are larger than the limit of {MAX_TASK_BYTES // 2**20} MB")
    return Version(
        task_key,
        task.assigned_agent.rpartition("/")[2] if task.assigned_agent else name[2],
        task.parent_task_id,
        task.root_task_id,
        task.status,
        task.status_detail.reason if task.status_detail else None,
        task.create_time,
        task.update_time,
        task.status_update_time,
        digest_of(content),
        msgspec.Raw(kept),
        has_model=bool(task.spec and task.spec.model_config and task.spec.model_config.model),
        fetch_number=0,
        is_listed=True,
        text=text if text_json else None,
        text_digest=digest_of(text_json) if text_json else None,
        piece_digests=[piece.digest for piece in pieces] or None,
        pieces=pieces or None,
    )


def take_new_pieces(version: Version, known: set[tuple[str, int]]) -> list[Piece]:
    """Take the pieces out of the version. Returns those that were not `known`, and now are."""
    pieces = {(version.task_key, piece.digest): piece.lines for piece in version.pieces or ()}
    new = [Piece(*key, lines) for key, lines in pieces.items() if key not in known]
    known.update(pieces)
    version.pieces = None
    return new


def digest_of(data: bytes) -> int:
    """Enough to tell two texts apart, as a BIGINT."""
    return int.from_bytes(sha256(data).digest()[:8], signed=True)


def _take_long_ledger(task: Task, task_key: str) -> list[Piece]:
    """A line's own consumer decides whether a piece ends there, so that a new line moves no other cut."""
    detail = task.budget_consumption_detail
    if not detail or not detail.attributions or len(detail.attributions) <= LONGEST_WHOLE_LEDGER:
        return []
    groups: list[list[Attribution]] = [[]]
    for line in detail.attributions:
        groups[-1].append(line)
        if digest_of(_encode(line.sub_task)) % USUAL_PIECE_LINES == 0 or len(groups[-1]) == MOST_PIECE_LINES:
            groups.append([])
    detail.attributions = None
    return [Piece(task_key, digest_of(lines), msgspec.Raw(lines)) for lines in map(_encode, filter(None, groups))]


def _check_times(task: Task) -> None:
    task.create_time = utc_text(task.create_time, "createTime")
    task.update_time = utc_text(task.update_time, "updateTime")
    task.status_update_time = utc_text(task.status_update_time, "statusUpdateTime")
    if task.next_run_time is not None:
        task.next_run_time = utc_text(task.next_run_time, "nextRunTime")
    if task.spec and task.spec.schedule:
        _check_schedule_times(task.spec.schedule)


def _check_schedule_times(schedule: Schedule) -> None:
    if one_off := schedule.one_off:
        one_off.run_at = utc_text(one_off.run_at, "spec.schedule.oneOff.runAt")
    if recurring := schedule.recurring:
        recurring.start_time = utc_text(recurring.start_time, "spec.schedule.recurring.startTime")
        recurring.end_time = utc_text(recurring.end_time, "spec.schedule.recurring.endTime")


def utc_text(text: str | None, path: str) -> str | None:
    """The time in a spelling that DuckDB reads, which would turn any other into a silent NULL.

    It stays text because msgspec rounds nanoseconds, and so could move a time into the next day.
    """
    if text is None:
        return None
    try:
        moment = datetime.fromisoformat(text)
        if text[4:20:3] in ("--T::.", "--T::Z") and text[-1] == "Z" and text[-2] != ".":
            return text
        if moment.tzinfo:
            return moment.astimezone(UTC).isoformat().replace("+00:00", "Z")
    except (ValueError, OverflowError):
        pass
    raise ValueError(f"Expected an RFC 3339 time with a zone - at `$.{path}`")


def _take_text(task: Task) -> Text | None:
    """Every field that `messages` marks as free text. None if the task has none."""
    text = Text(task.title, task.summary)
    task.title = task.summary = None
    if task.status_detail:
        text.status_detail, task.status_detail.detail = task.status_detail.detail, None
    if task.goals:
        names, specs = [goal.display_name for goal in task.goals], [goal.spec for goal in task.goals]
        criteria = [[_take_criteria(verifier) for verifier in goal.verifiers or ()] for goal in task.goals]
        for goal in task.goals:
            goal.display_name = goal.spec = None
        if any(each is not None for each in chain(names, specs, *criteria)):
            text.goal_names, text.goal_specs, text.criteria = names, specs, criteria
    return None if text == Text() else text


def _take_criteria(verifier: Verifier) -> str | None:
    if not verifier.nl_criteria:
        return None
    criteria, verifier.nl_criteria.criteria = verifier.nl_criteria.criteria, None
    return criteria


class AgentUnavailable(TasklakeError):
    """The agent is gone, hidden from this account, or described in a way that can't be read."""


class AgentReading(msgspec.Struct):
    """What one GetAgent said. A refusal is kept too, so that the next export need not ask again."""

    agent_key: str
    is_readable: bool = False
    model: str | None = None
    updated_at: str | None = None
    observed_at: str | None = None


def read_agent(body: bytes, agent_key: str) -> AgentReading:
    try:
        agent = msgspec.convert(load_object(body), Agent, strict=False)
        model = agent.model_config.model if agent.model_config else None
        reading = AgentReading(agent_key, True, model or None, utc_text(agent.updated, "updated"))
        msgspec.json.encode(reading)  # Refuses text that could not be written.
    except (ValueError, msgspec.ValidationError) as error:
        raise AgentUnavailable(reason_for(error)) from None
    return reading
