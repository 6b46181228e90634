"""A believable, seeded project: four teams, a nightly job, and one subtask that runs away."""

import heapq
import random
from collections.abc import Generator, Iterator
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import NamedTuple

from tasklake.emulator.world import TERMINAL, Goal, Grounding, Task, Usage, Verifier, World

STARTS_AT = datetime(2026, 10, 1, tzinfo=UTC)
# A story yields the minutes until it goes on.
Story = Generator[float, None, None]


class Calendar(NamedTuple):
    runaway_at: datetime
    grounding_from: datetime
    # The nightly job moves to a cheaper model.
    moved_at: datetime
    # From then on, the growth team's work has a label and a tighter limit of its own.
    year_end_from: datetime | None = None
    relabelled_at: datetime | None = None


DEMO_CALENDAR = Calendar(
    runaway_at=datetime(2026, 11, 29, 21, 10, tzinfo=UTC),
    moved_at=datetime(2026, 11, 1, tzinfo=UTC),
    grounding_from=datetime(2026, 12, 2, tzinfo=UTC),
    year_end_from=datetime(2026, 12, 1, tzinfo=UTC),
    relabelled_at=datetime(2026, 12, 2, 9, 30, tzinfo=UTC),
)


class Job(NamedTuple):
    team: str | None
    agent: str
    model: str | None
    title: str
    subjects: tuple[str, ...]
    steps: tuple[str, ...]


JOBS = (
    Job("search", "researcher", "gemini-2.5-pro", "Study ranking of {}", ("recipes", "news", "videos", "local results"),
        ("Collect queries", "Grade results", "Compare rankers", "Summarise findings")),
    Job("payments", "coder", "gemini-4-argon", "Fix {} bug", ("refund", "rounding", "invoice", "webhook"),
        ("Reproduce the fault", "Write a patch", "Run the tests", "Review the change")),
    Job("support", "triager", "gemini-2.5-flash", "Triage {} tickets", ("login", "billing", "delivery", "mobile"),
        ("Group duplicates", "Draft replies", "Search the manual", "Escalate")),
    Job("growth", "writer", "gemini-3.5-flash", "Draft {} campaign", ("winter", "referral", "renewal", "launch"),
        ("Read past campaigns", "Write variants", "Translate", "Check claims")),
    Job("support", "triager", "support-tuned-v2", "Label {} chats", ("angry", "resolved"), ("Sample", "Label")),
    Job(None, "assistant", None, "Answer a question on {}", ("expenses", "holidays"), ("Look it up", "Write it up")),
)  # fmt: skip
JOB_WEIGHTS = (5, 5, 5, 4, 1, 1)
# Most trees use their job's model, and the rest one of these.
OTHER_MODELS = {
    "gemini-2.5-pro": ("gemini-2.5-flash", "gemini-3.5-flash"),
    "gemini-4-argon": ("gemini-2.5-pro", "gemini-2.5-flash"),
    "gemini-2.5-flash": ("gemini-3.5-flash", "gemini-2.5-pro"),
    "gemini-3.5-flash": ("gemini-2.5-flash", "gemini-4-argon"),
}
MODEL_WEIGHTS = (6, 3, 1)


class Tool(NamedTuple):
    name: str
    kind: str = "function"
    failure_rate: float = 0.03


TOOLS = {
    "researcher": (Tool("fetch_page"), Tool("query_logs"), Tool("search_wiki", "mcp_server")),
    "coder": (Tool("read_file"), Tool("edit_file"), Tool("code_execution", "code_execution", 0.15)),
    "triager": (Tool("get_ticket", "mcp_server"), Tool("search_manual")),
    "writer": (Tool("read_file"), Tool("translate")),
    "assistant": (Tool("search_wiki", "mcp_server"),),
}
TIMING_OUT = (Tool("fetch_page", failure_rate=0.97),)


class Scenario:
    def __init__(self, world: World, seed: int = 7, calendar: Calendar = DEMO_CALENDAR) -> None:
        self.world = world
        self._calendar = calendar
        self._started_at = world.now
        self._pace = 1
        self._random = random.Random(seed)
        # Streams of their own, so that tools and models change nothing else.
        self._tool_random = random.Random(seed)
        self._model_random = random.Random(seed + 10)
        self._due: list[tuple[datetime, int, Story]] = []
        self._order = count()
        for story in (self._arrivals(), self._nightly(), self._runaway(), self._relabelling()):
            self._start(story)

    def run_until(self, moment: datetime) -> None:
        while self._due and self._due[0][0] <= moment:
            due_at, _, story = heapq.heappop(self._due)
            self.world.now = max(self.world.now, due_at)
            if (minutes := next(story, None)) is not None:
                self._start(story, minutes)
        self.world.now = max(self.world.now, moment)

    def speed_up(self, factor: int) -> None:
        """From now on, everything goes that many times faster, and far more work arrives."""
        now, self._pace = self.world.now, self._pace * factor
        self._due = sorted((now + (due_at - now) / factor, order, story) for due_at, order, story in self._due)
        self._start(self._rush())

    def _start(self, story: Story, minutes: float = 0) -> None:
        due_at = self.world.now + timedelta(minutes=minutes / self._pace)
        heapq.heappush(self._due, (due_at, next(self._order), story))

    def _arrivals(self) -> Story:
        while True:
            growth = 1 + (self.world.now - self._started_at).days / 50
            yield self._random.expovariate(growth / (1500 if self.world.now.weekday() > 4 else 500))
            self._arrive()

    def _rush(self) -> Story:
        while True:
            self._arrive()
            yield self._random.uniform(5, 25)

    def _arrive(self) -> None:
        job = self._with_some_model(self._random.choices(JOBS, JOB_WEIGHTS)[0])
        root = self._root(job, job.title.format(self._random.choice(job.subjects)))
        if job.team == "growth" and self._has_reached(self._calendar.year_end_from):
            root.labels["initiative"], root.token_limit = "year-end", 1_200_000
        self._start(self._life(root, job))

    def _with_some_model(self, job: Job) -> Job:
        if job.model not in OTHER_MODELS:
            return job
        return job._replace(model=self._model_random.choices((job.model, *OTHER_MODELS[job.model]), MODEL_WEIGHTS)[0])

    def _nightly(self) -> Story:
        job = JOBS[2]
        template = self.world.create(
            self._id(), "IDLE", agent=job.agent, title="Nightly digest", cron="0 2 * * *", labels={"team": "support"}
        )
        yield 120
        while True:
            model = job.model if self._has_reached(self._calendar.moved_at) else "gemini-2.5-pro"
            run = self.world.mint_run(template, self._id(), title="Nightly digest run", model=model)
            self._start(self._life(run, job._replace(steps=())))
            yield 24 * 60

    def _runaway(self) -> Story:
        yield self._minutes_until(self._calendar.runaway_at)
        job = JOBS[0]
        root = self._root(job, "Audit competitor pricing")
        root.token_limit, root.tool_call_limit = 30_000_000, None
        survey = self._child(root, job, "Survey retailers")
        crawl = self._child(survey, job, "Crawl product pages")
        retry = self._child(crawl, job, "Retry pages that timed out")
        self._start(self._life(self._child(root, job, "Compare list prices"), job))
        for task in (root, survey, crawl, retry):
            self.world.set_status(task, "WORKING")
            yield from self._calls(task, 3)
        while sum(task.tokens for task in root.subtree()) < root.token_limit:
            self.world.call_model(retry, Usage(self._random.randrange(150_000, 260_000), 40_000, 3000, 6000))
            yield from self._use_tools(retry, TIMING_OUT, 4, self._random.uniform(6, 16))
        for task in (retry, crawl, survey):
            self.world.set_status(task, "SUSPENDED", "PARENT_SUSPENDED")
        self.world.set_status(root, "SUSPENDED", "BUDGET_EXHAUSTED")

    def _relabelling(self) -> Story:
        """The search team's largest tree of the first month turns out to have been work for the growth team."""
        if self._calendar.relabelled_at:
            yield self._minutes_until(self._calendar.relabelled_at)
            ended = (task for task in self.world.tasks.values() if task.history[-1].at.month == self._started_at.month)
            roots = [task for task in ended if task.labels.get("team") == "search"]
            root = max(roots, key=lambda root: sum(task.tokens for task in root.subtree()))
            self.world.update(root, labels=root.labels | {"team": "growth"})

    def _has_reached(self, moment: datetime | None) -> bool:
        return moment is not None and self.world.now >= moment

    def _minutes_until(self, moment: datetime) -> float:
        return (moment - self.world.now) / timedelta(minutes=1)

    def _root(self, job: Job, title: str) -> Task:
        verifiers = [Verifier("checks-pass"), Verifier("sources-cited", criteria="Every claim names its source.")]
        return self.world.create(
            self._id(),
            agent=job.agent,
            model=job.model,
            title=title,
            labels={"team": job.team, "env": self._random.choice(["prod", "prod", "staging"])} if job.team else {},
            token_limit=self._random.choice([1_500_000, 2_000_000, 4_000_000]),
            tool_call_limit=self._random.choice([None, 400]),
            wall_clock_seconds=self._random.choice([None, 3 * 86400]),
            goals=[Goal(title, verifiers=verifiers[: self._random.choice([0, 1, 1, 2, 2])])],
        )

    def _child(self, parent: Task, job: Job, title: str) -> Task:
        return self.world.create(self._id(), parent=parent, agent=job.agent, model=job.model, title=title)

    def _life(self, task: Task, job: Job) -> Story:
        world, chance, depth = self.world, self._random.random, len(list(task.ancestors()))
        yield self._random.expovariate(1 / 12)
        world.set_status(task, "WORKING")
        yield from self._calls(task, self._random.randint(1, 4))
        if job.steps and chance() < (0.7, 0.3, 0.15, 0)[depth]:
            for title in self._random.sample(job.steps, self._random.randint(1, 2)):
                self._start(self._life(self._child(task, job, title), job))
        if chance() < 0.15:
            world.set_status(task, "REQUIRES_ACTION")
            yield self._random.expovariate(1 / 900)
            world.set_status(task, "WORKING")
        while any(child.status not in TERMINAL for child in task.children):
            yield 20
        yield from self._calls(task, self._random.randint(1, 3))
        world.spend(task, self._random.randrange(500, 3000))
        self._finish(task, self._random.choices(TERMINAL, (85, 11, 4))[0])

    def _finish(self, task: Task, status: str) -> None:
        for goal in task.goals:
            for verifier in goal.verifiers:
                verifier.state = "PENDING" if status == "CANCELLED" else "PASSED"
            if status == "CANCELLED":
                goal.state = "DROPPED"
            elif goal.verifiers:
                goal.state = "SUCCEEDED" if status == "COMPLETED" else "FAILED"
                goal.verifiers[-1].state = "PASSED" if status == "COMPLETED" else "FAILED"
        self.world.set_status(task, status)

    def _calls(self, task: Task, call_count: int) -> Iterator[float]:
        tool_count, grounding_from = 0, self._calendar.grounding_from
        for _ in range(call_count):
            yield from self._use_tools(task, TOOLS[task.agent], tool_count, self._random.expovariate(1 / 15))
            size = self._random.randrange(15_000, 120_000)
            usage = Usage(size, int(size * self._random.uniform(0, 0.7)), size // 25, size // 30)
            tool_count = self._random.randrange(6)
            is_grounded = task.agent == "researcher" and not tool_count and self._has_reached(grounding_from)
            self.world.call_model(task, usage, grounding=(Grounding(queries=2),) if is_grounded else ())

    def _use_tools(self, task: Task, tools: tuple[Tool, ...], call_count: int, minutes: float) -> Iterator[float]:
        """Let the minutes pass, with tool calls at their start."""
        dice = self._tool_random
        for _ in range(call_count):
            tool = dice.choice(tools)
            is_error = dice.random() < tool.failure_rate
            use = self.world.call_tool(task, tool.name, tool.kind, None, is_error)
            self.world.spend(task, 0, tool_calls=1)
            taken = min(0.5 if is_error else dice.uniform(0.005, 0.1), minutes / 2)
            yield taken
            self.world.finish_tool(use)
            minutes -= taken
        yield minutes

    def _id(self) -> str:
        return f"{self._random.getrandbits(40):010x}"
