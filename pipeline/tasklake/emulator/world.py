"""The truth: what the simulated tasks are, did and spent. Nothing here knows of JSON."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Any, NamedTuple

TERMINAL = ("COMPLETED", "FAILED", "CANCELLED")
TICK = timedelta(microseconds=1)


class Ledgers(StrEnum):
    """Ways to fill `budgetConsumptionDetail.attributions`."""

    ROOTS_ONLY = "only roots report"
    OWN_SPEND = "everyone, own spend"
    INCLUSIVE = "everyone, children inclusive"
    INCLUSIVE_SOME = "inclusive, some tasks only"
    COPIES = "everyone shows the top's"


@dataclass(frozen=True, kw_only=True)
class Behaviour:
    ledgers: Ledgers = Ledgers.OWN_SPEND
    omits_zero_lines: bool = False
    keeps_deleted_lines: bool = True
    # Whose updateTime moves with spend: "none", "task" or "ancestors" (and the task).
    spend_updates: str = "task"
    has_offset_tokens: bool = False
    runs_are_subtasks: bool = False
    # Replies spell the project by number, apart from `parentTaskId`, which the caller wrote.
    spells_project_by_number: bool = False
    ignores_mask: bool = False
    # Lacks ListTaskEvents, and refuses a mask that names the newest fields.
    is_old_revision: bool = False
    # Pages come short, and now and then empty.
    has_ragged_pages: bool = False
    # A change shows up this long after its updateTime.
    visibility_lag_seconds: float = 0
    event_lag_seconds: float = 0
    # The first status and the terminal one have no event.
    skips_outer_status_events: bool = False
    # Each location answers this many requests within any minute, and the rest with 429.
    requests_per_minute: int | None = None
    access_token: str | None = None


class Usage(NamedTuple):
    """Cached tokens are part of the input. Audio and images are parts of the counts before them; the rest is text."""

    input: int
    cached: int = 0
    output: int = 0
    thought: int = 0
    audio: int = 0
    cached_audio: int = 0
    image_output: int = 0

    @property
    def budget_tokens(self) -> int:
        return self.input - self.cached + self.output + self.thought


class StatusChange(NamedTuple):
    at: datetime
    status: str
    reason: str | None = None


@dataclass(frozen=True)
class Grounding:
    type: str = "GOOGLE_SEARCH"
    count: int = 1
    queries: int = 0


class ModelCall(NamedTuple):
    at: datetime
    usage: Usage
    tool_use: int = 0
    invocations: tuple[Usage, ...] = ()
    grounding: tuple[Grounding, ...] = ()
    auxiliary: tuple[Usage, ...] = ()
    compaction: Usage | None = None
    billable: Usage | None = None
    # The invocations less grounding's tokens, where that differs.
    non_grounding: tuple[Usage, ...] = ()


@dataclass(slots=True)
class ToolUse:
    at: datetime
    name: str
    kind: str
    is_error: bool
    # How its steps are sent: "whole", "streamed" or "both".
    form: str
    finished_at: datetime | None = None


class Agent(NamedTuple):
    updated_at: datetime
    model: str | None = None
    is_readable: bool = True


@dataclass(slots=True)
class Verifier:
    name: str
    state: str = "PENDING"
    criteria: str | None = None
    is_required: bool = True


@dataclass(slots=True)
class Goal:
    name: str
    state: str = "ACTIVE"
    verifiers: list[Verifier] = field(default_factory=list)


@dataclass(slots=True, eq=False, kw_only=True)
class Task:
    id: str
    created_at: datetime
    updated_at: datetime
    agent: str = "assistant"
    parent: "Task | None" = None
    title: str | None = None
    # An id, or a whole resource name.
    model: str | None = None
    is_deferred: bool = False
    labels: dict[str, str] = field(default_factory=dict)
    goals: list[Goal] = field(default_factory=list)
    token_limit: int | None = None
    tool_call_limit: int | None = None
    wall_clock_seconds: float | None = None
    cron: str | None = None
    run_count: int = 0
    prompt: str = ""
    is_listed: bool = True
    # Another's task, which the owner check keeps from every call but ListTasks.
    is_readable: bool = True
    # Fields to put in its JSON as they are, for a broken record or a field from the future.
    overrides: dict[str, Any] | None = None
    tokens: int = 0
    tool_calls: int = 0
    deleted_at: datetime | None = None
    children: list["Task"] = field(default_factory=list)
    history: list[StatusChange] = field(default_factory=list)
    calls: list[ModelCall] = field(default_factory=list)
    tool_uses: list[ToolUse] = field(default_factory=list)

    @property
    def status(self) -> str:
        return self.history[-1].status

    @property
    def root(self) -> "Task":
        return self.parent.root if self.parent else self

    def ancestors(self) -> Iterator["Task"]:
        if self.parent:
            yield self.parent
            yield from self.parent.ancestors()

    def subtree(self) -> Iterator["Task"]:
        yield self
        for child in self.children:
            yield from child.subtree()


def number_of(project: str) -> str:
    return str(int.from_bytes(project.encode()) % 10**12)


class World:
    """One project and location. Each change moves the clock a microsecond, so that events keep their order."""

    def __init__(
        self,
        behaviour: Behaviour | None = None,
        now: datetime = datetime(2026, 12, 1, tzinfo=UTC),
        project: str = "simulated-project",
        location: str = "us-central1",
    ) -> None:
        self.behaviour = behaviour or Behaviour()
        self.now = now
        self.project = project
        self.project_number = number_of(project)
        self.location = location
        self.tasks: dict[str, Task] = {}
        self.agents: dict[str, Agent] = {}
        self.change_count = 0

    @property
    def parent(self) -> str:
        return f"projects/{self.project}/locations/{self.location}"

    @property
    def parent_in_replies(self) -> str:
        project = self.project_number if self.behaviour.spells_project_by_number else self.project
        return f"projects/{project}/locations/{self.location}"

    def key(self, task: Task) -> str:
        return f"{self.parent}/tasks/{task.id}"

    def advance(self, **span: float) -> None:
        """Move the clock: `advance(hours=2)`."""
        self.now += timedelta(**span)

    def create(self, id: str | None = None, status: str = "QUEUED", **fields: Any) -> Task:
        task = Task(id=id or f"t{len(self.tasks):07}", created_at=self.now, updated_at=self._update_time(), **fields)
        task.history.append(StatusChange(self.now, status))
        self.tasks[task.id] = task
        if task.agent not in self.agents:
            self.agents[task.agent] = Agent(self.now)
        if task.parent:
            task.parent.children.append(task)
        self.change_count += 1
        return task

    def mint_run(self, template: Task, id: str | None = None, **fields: Any) -> Task:
        self.update(template, run_count=template.run_count + 1)
        parent = template if self.behaviour.runs_are_subtasks else None
        return self.create(id, parent=parent, agent=template.agent, labels=dict(template.labels), **fields)

    def update(self, task: Task, **fields: Any) -> None:
        for name, value in fields.items():
            setattr(task, name, value)
        self._tick()
        task.updated_at = max(task.updated_at + TICK, self._update_time())

    def set_status(self, task: Task, status: str, reason: str | None = None) -> None:
        self.update(task)
        task.history.append(StatusChange(self.now, status, reason))

    def spend(self, task: Task, tokens: int, tool_calls: int = 0) -> None:
        """Spend budget that no event shows, as goal checks and summaries do."""
        task.tokens += tokens
        task.tool_calls += tool_calls
        self._tick()
        updated = {"none": [], "task": [task], "ancestors": [task, *task.ancestors()]}
        for each in updated[self.behaviour.spend_updates]:
            self.update(each)

    def call_model(self, task: Task, usage: Usage, tool_calls: int = 0, tool_use: int = 0, **details: Any) -> None:
        """`details` are the other fields of `ModelCall`. None of them counts against a budget."""
        self.spend(task, usage.budget_tokens, tool_calls)
        task.calls.append(ModelCall(self.now, usage, tool_use, **details))

    def call_tool(
        self,
        task: Task,
        name: str,
        kind: str = "function",
        seconds: float | None = 1,
        is_error: bool = False,
        form: str = "whole",
    ) -> ToolUse:
        """The clock moves on until the result. With no `seconds`, the call waits for `finish_tool`.

        Only events show this. A budget counts the `tool_calls` of `spend` and `call_model`.
        """
        use = ToolUse(self._step_time(), name, kind, is_error, form)
        task.tool_uses.append(use)
        if seconds is not None:
            self.now = max(self.now, use.at + timedelta(seconds=seconds) - TICK)
            self.finish_tool(use)
        return use

    def finish_tool(self, use: ToolUse) -> None:
        use.finished_at = self._step_time()

    def set_agent(self, id: str, model: str | None = None, is_readable: bool = True) -> None:
        """Without this, an agent comes with its first task, and names no model."""
        self._tick()
        self.agents[id] = Agent(self.now, model, is_readable)

    def delete(self, task: Task, *, with_subtasks: bool = False) -> None:
        self._tick()
        for each in task.subtree() if with_subtasks else [task]:
            each.deleted_at = each.deleted_at or self.now

    def _tick(self) -> None:
        self.now += TICK
        self.change_count += 1

    def _step_time(self) -> datetime:
        """A time with room after it for the other events of a streamed step."""
        self.now += 3 * TICK
        return self.now - 2 * TICK

    def _update_time(self) -> datetime:
        return self.now - timedelta(seconds=self.behaviour.visibility_lag_seconds)
