"""The query parameters: filters, field masks and page tokens."""

import base64
import json
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from tasklake.emulator.world import Task

Mask = dict[str, "Mask"]


class Refusal(Exception):
    """An error to send in Google's form."""

    def __init__(self, code: int, message: str, reason: str | None = None, consumer: str | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.reason = reason
        self.consumer = consumer


def parse_filter(text: str) -> Callable[[Task], bool]:
    """OR binds tighter than AND."""
    groups = [[_term(term) for term in group.split(" OR ")] for group in text.split(" AND ")] if text else []
    return lambda task: all(any(holds(task) for holds in group) for group in groups)


def _term(text: str) -> Callable[[Task], bool]:
    name, is_equality, value = (part.strip().strip('"') for part in text.partition("="))
    task_id = value.rpartition("/")[2]
    if is_equality and name == "status":
        return lambda task: task.status == value
    if is_equality and name.startswith("labels."):
        return lambda task: task.labels.get(name.removeprefix("labels.")) == value
    if is_equality and name == "root_task_id":
        return lambda task: task.parent is not None and task.root.id == task_id
    if is_equality and name == "parent_task":
        return lambda task: task.parent is not None and task.parent.id == task_id
    raise Refusal(400, f"Invalid filter: {text}")


@lru_cache
def parse_mask(text: str) -> Mask:
    """`a,b/c,d(e,f)` as nested dictionaries. An empty one selects everything below it."""
    stack: list[Mask] = [{}]
    for path, punctuation in re.findall(r"([^,()]*)([,()]|\Z)", text.replace(" ", "")):
        node = stack[-1]
        for name in filter(None, re.split(r"[/.]", path)):
            node = node.setdefault(name, {})
        if punctuation == "(":
            stack.append(node)
        elif punctuation == ")" and len(stack) > 1:
            stack.pop()
    return stack[0]


def apply_mask(value: Any, mask: Mask) -> Any:
    if not mask:
        return value
    if isinstance(value, list):
        return [apply_mask(item, mask) for item in value]
    if isinstance(value, dict):
        return {name: apply_mask(item, mask[name]) for name, item in value.items() if name in mask}
    return value


def write_token(request: str, position: Any, salt: int = 0) -> str:
    return base64.urlsafe_b64encode(json.dumps([request, position, salt]).encode()).decode()


def read_token(token: str, request: str) -> Any:
    """The position, if the token was issued for the same request."""
    try:
        issued_for, position, _ = json.loads(base64.urlsafe_b64decode(token))
    except (ValueError, TypeError):
        raise Refusal(400, "Invalid page token") from None
    if issued_for != request:
        raise Refusal(400, "The page token has expired, or belongs to another request")
    return position
