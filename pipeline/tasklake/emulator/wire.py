"""Tasks and events as ProtoJSON, with a secret planted in every field that can carry one."""

from datetime import UTC, datetime, timedelta
from typing import Any

from tasklake.emulator.ledgers import Line, ledger, total
from tasklake.emulator.world import TERMINAL, Goal, ModelCall, StatusChange, Task, Usage, Verifier, World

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


def task_json(world: World, task: Task) -> Json:
    parent, last = world.parent_in_replies, task.history[-1]
    return _message(
        name=f"{parent}/agents/{task.agent}/tasks/{task.id}",
        assignedAgent=f"{parent}/agents/{task.agent}",
        parentTaskId=task.parent and f"{world.parent}/tasks/{task.parent.id}",
        rootTaskId=world.key(task.root),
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


def events_json(world: World, task: Task, until: datetime) -> list[Json]:
    """A call comes with content, and with a second copy of its usage."""
    changes = task.history
    if world.behaviour.skips_outer_status_events:
        changes = [change for change in changes[1:] if change.status not in TERMINAL]
    events: list[Json] = []
    running_total = 0
    happenings: list[StatusChange | ModelCall] = [*changes, *task.calls]
    for happening in sorted(happenings, key=lambda each: each.at):
        if happening.at > until:
            break
        event: Json = {"timestampMicros": str((happening.at - EPOCH) // timedelta(microseconds=1))}
        if isinstance(happening, StatusChange):
            detail = happening.reason and {"reason": happening.reason, "detail": f"{SECRET}-event"}
            event["statusChanged"] = _message(taskStatus=happening.status, statusDetail=detail)
        else:
            running_total += happening.usage.input
            event["stepUsage"] = _usage(happening)
            event["stepStop"] = {"stepUsage": event["stepUsage"], "usage": {"totalInputTokens": running_total}}
            event["step"] = {"modelOutput": {"content": [{"text": {"text": f"{SECRET}-answer"}}]}}
        events.append(event)
    return events


def _message(**fields: Any) -> Json:
    """Zero, false and empty values are left out. An empty message is not."""
    return {name: value for name, value in fields.items() if value or value == {}}


def _count(value: int | None) -> str | None:
    return str(value) if value else None


def _time(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z")


def _spec(task: Task) -> Json:
    budget = _message(
        maxTotalTokens=_count(task.token_limit),
        maxToolCalls=_count(task.tool_call_limit),
        maxWallclock=task.wall_clock_seconds and f"{task.wall_clock_seconds:.3f}s",
    )
    recurring = {"cron": {"expression": task.cron}, "eventSource": {"eventSource": f"{SECRET}-topic"}}
    return _message(
        inputs=[{"userInput": {"contentString": f"{SECRET}-prompt {task.prompt}"}}],
        systemInstruction=f"{SECRET}-instruction",
        expectedOutput={"structValue": {"fields": [{"name": f"{SECRET}-output"}]}},
        scope=_SCOPE,
        budget=budget or None,
        modelConfig=task.model and {"model": f"publishers/google/models/{task.model}"},
        schedule=task.cron and {"recurring": recurring},
    )


def _goal(goal: Goal, number: int) -> Json:
    verifiers = [_verifier(verifier) for verifier in goal.verifiers]
    spec = f"Finish this: {goal.name}"
    return _message(id=f"goal-{number}", displayName=goal.name, spec=spec, state=goal.state, verifiers=verifiers)


def _verifier(verifier: Verifier) -> Json:
    kind = {"nlCriteria": {"criteria": verifier.criteria}} if verifier.criteria else {"autoVerification": {}}
    return _message(name=verifier.name, required=verifier.is_required, state=verifier.state, **kind)


def _consumption(world: World, task: Task) -> Json:
    detail = _message(attributions=[_line(world, line) for line in ledger(task, world.behaviour)])
    if task.token_limit or task.tool_call_limit:
        spent = total(task, world.behaviour)
        if task.token_limit:
            detail["tokenConsumption"] = _message(limit=_count(task.token_limit), spent=_count(spent.tokens))
        if task.tool_call_limit:
            detail["toolCallConsumption"] = _message(limit=_count(task.tool_call_limit), spent=_count(spent.tool_calls))
    return detail


def _line(world: World, line: Line) -> Json:
    consumer = {"subTask": {"task": world.key(line.subtask)}} if line.subtask else {"root": {}}
    return consumer | {"spent": _message(tokenCount=_count(line.tokens), toolCallCount=_count(line.tool_calls))}


def _usage(call: ModelCall) -> Json:
    return _message(
        totalInputTokens=call.usage.input,
        totalCachedTokens=call.usage.cached,
        totalOutputTokens=call.usage.output,
        totalThoughtTokens=call.usage.thought,
        totalToolUseTokens=call.tool_use,
        modelInvocationTokenCounts=[_invocation(usage) for usage in call.invocations],
    )


def _invocation(usage: Usage) -> Json:
    names = ("promptTokensDetails", "cacheTokensDetails", "candidatesTokensDetails", "thoughtsTokensDetails")
    return {name: [{"modality": "TEXT", "tokens": count}] for name, count in zip(names, usage, strict=True) if count}
