"""The choices that the API's reference leaves to the server."""

from dataclasses import dataclass
from enum import StrEnum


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
