"""Tasks and agents as ProtoJSON, with a secret planted in every field that can carry one."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, NamedTuple

from tasklake.emulator.world import Agent, Behaviour, Goal, Ledgers, Task, Verifier, World

Json = dict[str, Any]

SECRET = "PLANTED-SECRET"
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SCOPE = {
    "environment": {
        "env": {"API_KEY": {"value": f"{SECRET}-variable"}},
        "networkAllowlist": {"allowlist": [{"transform": {"Authorization": f"Bearer {SECRET}-header"}}]},
        "sources": [{"type": "INLINE", "content": f"{SECRET}-source"}],
    },
    "externalMount": {"sourcePath": f"/{SECRET}-path"},
    "allowedTools": {"resources": [{"recipients": [f"{SECRET}@example.com"]}]},
}


class Line(NamedTuple):
    """The `root` line has no subtask."""

    subtask: Task | None
    tokens: int
    tool_calls: int


def task_json(world: World, task: Task) -> Json:
    parent, last = world.parent_in_replies, task.history[-1]
    return message(
        name=f"{parent}/agents/{task.agent}/tasks/{task.id}",
        assignedAgent=f"{parent}/agents/{task.agent}",
        parentTaskId=task.parent and f"{world.parent}/tasks/{task.parent.id}",
        rootTaskId=f"{parent}/tasks/{task.root.id}",
        title=task.title,
        status=last.status,
        statusDetail=last.reason and {"reason": last.reason},
        createTime=_time(task.created_at),
        updateTime=_time(task.updated_at),
        statusUpdateTime=_time(last.at),
        scheduleState=task.cron and "SCHEDULE_ACTIVE",
        runCount=_count(task.run_count),
        labels=task.labels or None,
        spec=_spec(task),
        goals=[_goal(goal, number) for number, goal in enumerate(task.goals)],
        budgetConsumptionDetail=_consumption(world, task) or None,
    ) | (task.overrides or {})


def agent_json(world: World, id: str, agent: Agent) -> Json:
    return message(
        name=f"{world.parent_in_replies}/agents/{id}",
        modelConfig=_model_config(agent.model),
        updated=_time(agent.updated_at),
        description=f"{SECRET}-description",
        system_instruction=f"{SECRET}-instruction",
        base_environment={"env": {"API_KEY": f"{SECRET}-variable"}},
        tools=[{"type": "mcp_server", "headers": {"Authorization": f"Bearer {SECRET}-header"}}],
        owner={"id": f"{SECRET}-owner"},
        metadata={"note": f"{SECRET}-metadata"},
        persona={"personality": f"{SECRET}-persona"},
    )


def message(**fields: Any) -> Json:
    """Zero, false and empty values are left out. An empty message is not."""
    return {name: value for name, value in fields.items() if value or value == {}}


def _count(value: int | None) -> str | None:
    return str(value) if value else None


def _time(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z")


def _model_config(model: str | None) -> Json | None:
    return {"model": model if "/" in model else f"publishers/google/models/{model}"} if model else None


def _spec(task: Task) -> Json:
    budget = message(
        maxTotalTokens=_count(task.token_limit),
        maxToolCalls=_count(task.tool_call_limit),
        maxWallclock=task.wall_clock_seconds and f"{task.wall_clock_seconds:.3f}s",
    )
    recurring = {"cron": {"expression": task.cron}, "eventSource": {"eventSource": f"{SECRET}-topic"}}
    return message(
        inputs=[{"userInput": {"contentString": f"{SECRET}-prompt {task.prompt}"}}],
        systemInstruction=f"{SECRET}-instruction",
        expectedOutput={"structValue": {"fields": [{"name": f"{SECRET}-output"}]}},
        scope=_SCOPE,
        budget=budget or None,
        modelConfig=_model_config(task.model),
        priority=task.is_deferred and "PRIORITY_DEFERRED",
        schedule=task.cron and {"recurring": recurring},
    )


def _goal(goal: Goal, number: int) -> Json:
    verifiers = [_verifier(verifier) for verifier in goal.verifiers]
    spec = f"Finish this: {goal.name}"
    return message(id=f"goal-{number}", displayName=goal.name, spec=spec, state=goal.state, verifiers=verifiers)


def _verifier(verifier: Verifier) -> Json:
    kind = {"nlCriteria": {"criteria": verifier.criteria}} if verifier.criteria else {"autoVerification": {}}
    return message(name=verifier.name, required=verifier.is_required, state=verifier.state, **kind)


def _consumption(world: World, task: Task) -> Json:
    detail = message(attributions=[_line(world, line) for line in ledger(task, world.behaviour)])
    if task.token_limit or task.tool_call_limit:
        spent = total(task, world.behaviour)
        if task.token_limit:
            detail["tokenConsumption"] = message(limit=_count(task.token_limit), spent=_count(spent.tokens))
        if task.tool_call_limit:
            detail["toolCallConsumption"] = message(limit=_count(task.tool_call_limit), spent=_count(spent.tool_calls))
    return detail


def _line(world: World, line: Line) -> Json:
    subtask = line.subtask and f"{world.parent_in_replies}/tasks/{line.subtask.id}"
    consumer = {"subTask": {"task": subtask}} if subtask else {"root": {}}
    return consumer | {"spent": message(tokenCount=_count(line.tokens), toolCallCount=_count(line.tool_calls))}


def total(task: Task, behaviour: Behaviour) -> Line:
    """What the server counts for the task and all below it."""
    counted = _counted(task.subtree(), behaviour)
    return Line(task, sum(each.tokens for each in counted), sum(each.tool_calls for each in counted))


def ledger(task: Task, behaviour: Behaviour) -> list[Line]:
    way = behaviour.ledgers
    if task.parent and (way is Ledgers.ROOTS_ONLY or (way is Ledgers.INCLUSIVE_SOME and task.token_limit is None)):
        return []
    holder = task.root if way is Ledgers.COPIES else task
    if way in (Ledgers.INCLUSIVE, Ledgers.INCLUSIVE_SOME):
        lines = [total(child, behaviour) for child in holder.children if _counted(child.subtree(), behaviour)]
    else:
        below = _counted(holder.subtree(), behaviour)
        lines = [Line(each, each.tokens, each.tool_calls) for each in below if each is not holder]
    lines.insert(0, Line(None, holder.tokens, holder.tool_calls))
    return [line for line in lines if line.tokens or line.tool_calls or not behaviour.omits_zero_lines]


def _counted(tasks: Iterable[Task], behaviour: Behaviour) -> list[Task]:
    return [task for task in tasks if behaviour.keeps_deleted_lines or not task.deleted_at]
