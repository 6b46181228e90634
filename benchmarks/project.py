"""Large simulated projects."""

import random
import string
from datetime import UTC, datetime

from tasklake.emulator.scenario import JOBS
from tasklake.emulator.world import TERMINAL, Behaviour, Goal, Task, Usage, Verifier, World

DAYS = 180
PROMPT_CHARACTERS = 2048
LIVE_TASKS = 60
FIRST_TASK_ID = "1"


class LargeProject:
    """Half a year of small trees, with labels, goals and 2 KB prompts."""

    def __init__(self, task_count: int, calls_per_task: int = 0) -> None:
        self._calls_per_task = calls_per_task
        self.world = World(now=datetime(2026, 6, 1, tzinfo=UTC))
        self._random = dice = random.Random(1)
        words = ["".join(dice.choices(string.ascii_lowercase, k=dice.randint(2, 9))) for _ in range(3000)]
        self._prompts = [" ".join(dice.choices(words, k=500))[:PROMPT_CHARACTERS] for _ in range(997)]
        self._tasks: list[Task] = []
        self._tree: list[Task] = []
        for number in range(task_count):
            task = self._add()
            self.world.advance(seconds=DAYS * 86400 / task_count)
            if number < task_count - LIVE_TASKS:
                self.world.set_status(task, dice.choices(TERMINAL, (85, 11, 4))[0])
        self.world.advance(hours=1)

    def pass_an_hour(self, change_count: int) -> None:
        """Half of the changes are new tasks, and half end the oldest live ones."""
        self.world.advance(minutes=30)
        for _ in range(change_count // 2):
            self._add()
            oldest = self._tasks[max(0, len(self._tasks) - LIVE_TASKS - 1)]
            self.world.spend(oldest, 1000)
            self.world.set_status(oldest, "COMPLETED")
        self.world.advance(minutes=30)

    def _add(self) -> Task:
        """Two tasks in five are roots."""
        dice = self._random
        if not self._tree or len(self._tree) > 12 or dice.random() < 0.4:
            self._tree, self._job = [], dice.choice(JOBS)
        parents = [task for task in self._tree if len(list(task.ancestors())) < 5]
        task = self.world.create(
            f"{dice.getrandbits(63):019}" if self._tasks else FIRST_TASK_ID,
            "WORKING",
            parent=dice.choice(parents) if parents else None,
            agent=self._job.agent,
            model=self._job.model,
            title=f"{dice.choice(self._job.steps)} {len(self._tasks)}",
            prompt=self._prompts[len(self._tasks) % len(self._prompts)],
        )
        if not parents:
            task.labels = {"team": self._job.team or "other", "env": "prod"}
            task.token_limit, task.wall_clock_seconds = 2_000_000, dice.choice([None, 86400])
            task.goals = [Goal(self._job.title, dice.choice(["SUCCEEDED", "FAILED"]), [Verifier("checks", "PASSED")])]
        self.world.spend(task, dice.randrange(1000, 400_000), dice.randrange(20))
        for _ in range(self._calls_per_task):
            self.world.call_model(task, _usage(dice))
        self._tree.append(task)
        self._tasks.append(task)
        return task


class RunningTasks:
    def __init__(self, task_count: int) -> None:
        self.world = World()
        self._tasks = [self.world.create(status="WORKING", model="gemini-2.5-flash") for _ in range(task_count)]
        self.world.advance(hours=1)

    def pass_an_hour(self, change_count: int) -> None:
        for task in self._tasks[:change_count]:
            self.world.spend(task, 1000)
        self.world.advance(hours=1)


class ManyTeams:
    """Each team has four tasks, of which one still runs."""

    MONTH = "2026-11"

    def __init__(self, team_count: int) -> None:
        self.world, self._running = World(now=datetime(2026, 11, 10, tzinfo=UTC)), []
        for number in range(team_count):
            for status in (*TERMINAL, "WORKING"):
                task = self.world.create(status=status, model="gemini-2.5-pro", labels={"team": f"team-{number}"})
                self.world.spend(task, 100_000 * (1 + number % 7))
                self.world.advance(seconds=1)
            self._running.append(task)
        self.world.advance(hours=1)

    def pass_an_hour(self, change_count: int) -> None:
        for task in self._running[:change_count]:
            self.world.spend(task, 1_000_000)
        self.world.advance(hours=1)


class LongTask:
    def __init__(self, event_count: int) -> None:
        self.world, dice = World(), random.Random(1)
        task = self.world.create(status="WORKING", model="gemini-2.5-flash")
        for _ in range(event_count):
            self.world.advance(seconds=5)
            self.world.call_model(task, _usage(dice))
        self.world.set_status(task, "COMPLETED")
        self.world.advance(hours=1)


class WideTree:
    """Every subtask stands directly below the root, whose ledger names them all."""

    def __init__(self, subtask_count: int) -> None:
        self.world, self._random = World(Behaviour(runs_are_subtasks=True)), random.Random(1)
        self._root = self.world.create(status="WORKING", model="gemini-2.5-flash")
        for _ in range(subtask_count):
            self._add()
        self.world.advance(hours=1)

    def _add(self) -> None:
        task = self.world.mint_run(self._root, f"{self._random.getrandbits(63):019}", model="gemini-2.5-flash")
        self.world.spend(task, self._random.randrange(1000, 400_000), self._random.randrange(20))
        self.world.set_status(task, "COMPLETED")
        self.world.advance(minutes=1)


class OldTemplate(WideTree):
    def __init__(self, run_count: int) -> None:
        super().__init__(run_count)
        self._root.cron = "0 * * * *"

    def pass_an_hour(self, change_count: int) -> None:
        self._add()
        self.world.advance(minutes=59)


def _usage(dice: random.Random) -> Usage:
    return Usage(dice.randrange(20_000, 60_000), dice.randrange(20_000), dice.randrange(2000), dice.randrange(500))
