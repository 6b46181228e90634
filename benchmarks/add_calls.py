"""Adds model calls and tool calls to a lake's log, as an export of events would. Serving millions would take hours.

Arguments: LAKE CALLS_PER_TASK.
"""

import sys

from tasklake.graph.models import GRAPH
from tasklake.lake.tables import build_changes
from tasklake.lake.upgrade import open_upgraded
from tasklake.storage import open_storage

ENDED_TASKS = """
    create table ended as
    select task_key, created_at as filed_at, own_tokens // {count} as tokens
    from tasks inner join task_spend using (task_key)
    where status in ('COMPLETED', 'FAILED', 'CANCELLED')
    order by filed_at
"""
# A task makes a call every 18 seconds, and each asks for one of 40 tools.
CALLS = """
    select *, filed_at + to_seconds(18 * number) as occurred_at, (hash(task_key, number) >> 1)::bigint as dice
    from (select *, unnest(range({count})) as number from ended)
"""
LOG = {
    "log_events": f"""
        select task_key, filed_at, occurred_at, dice % (tokens // 5 + 1) as output_tokens, 0 as thought_tokens,
            dice % 20000 as cached_tokens, tokens - output_tokens + cached_tokens as input_tokens,
            0 as tool_use_tokens, [] as usage_details
        from ({CALLS})
    """,
    "log_tool_steps": f"""
        select task_key, filed_at, dice as call_digest,
            unnest([occurred_at + to_seconds(1), occurred_at + to_milliseconds(1001 + dice % 9000)]) as occurred_at,
            unnest(['function', null]) as tool_kind, unnest(['tool_' || dice % 40, null]) as tool_name,
            unnest([null, dice % 37 = 0]) as is_error
        from ({CALLS})
    """,
    "log_cursors": """
        select task_key, filed_at, filed_at + to_days(1) as observed_at, 'finished' as state
        from ended
    """,
}


def add_calls(lake: str, count: int) -> None:
    with open_upgraded(open_storage(lake)) as writer, writer.draft() as draft:
        runner = draft.runner
        for name in ("tasks", "task_spend"):
            runner.define(name)
        runner.connection.execute(ENDED_TASKS.format(count=count))
        for name, query in LOG.items():
            rows = f"select *, {draft.manifest.run_count} as run_number from ({query.format(count=count)})"
            draft.append_log(name, f"{rows} union all by name {GRAPH[name].empty_query}")
        runner.bind(**runner.row("logged_span"))
        build_changes(draft, "select task_key, filed_at, true as is_known from ended")
        writer.commit_action(draft, "benchmark")


if __name__ == "__main__":
    add_calls(sys.argv[1], int(sys.argv[2]))
