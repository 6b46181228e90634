"""Filling a task's ledger from the truth, in each of the ways that a server might."""

from collections.abc import Iterable
from typing import NamedTuple

from tasklake.emulator.behaviour import Behaviour, Ledgers
from tasklake.emulator.world import Task


class Line(NamedTuple):
    """The `root` line has no subtask."""

    subtask: Task | None
    tokens: int
    tool_calls: int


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
