"""What the dashboard shows, taken from the same reports as everything else, and cut to a size that can be mailed."""

from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from functools import cache
from itertools import groupby

from tasklake.graph.runner import Row, records_of
from tasklake.render.cells import marked_cost
from tasklake.render.dashboard import words
from tasklake.render.dashboard.charts import (
    MOST_PERIODS,
    MOST_STATUSES,
    OTHERS,
    Calendar,
    Statuses,
    colour_of,
    waiting_chart,
)
from tasklake.reports.catalog import REPORTS
from tasklake.reports.notes.alerts import Messages
from tasklake.reports.notes.closing import on_differences
from tasklake.reports.notes.note import notes_on
from tasklake.reports.notes.subjects import (
    About,
    on_budgets,
    on_ledgers,
    on_stalest_source,
    on_total,
    on_what_if,
    shown_budgets,
    subjects_of,
)
from tasklake.reports.reader import Reader
from tasklake.terms.words import in_words

MOST_DIMENSIONS, MOST_GROUPS, MOST_ROWS, MOST_BUDGETS, MOST_CHANGED_TREES, MOST_PAST_WAITS = 8, 8, 15, 30, 5, 5
TASK_DIMENSIONS = ("task", "root")
# The page gives its own total, and names each source that lags.
SAID_OTHERWISE = (on_total, on_stalest_source)
COSTS_OF_ALERT = ("amount_usd", "estimated_usd", "unpriced_tokens")
MOST_TREES, MOST_TASKS, MOST_TOOLS = 15, 30, 5


class Content:
    """Where the filters match nothing, `is_empty` is true and no section is worked out.

    A page with --label is a team's. It is sent to that team, and so holds no figure of any other, nor of all together.
    """

    def __init__(self, reader: Reader, cents: Mapping[Decimal, Decimal]) -> None:
        """`cents` has, for some exact costs, the cents at which they are charged."""
        self._cents = cents
        self.options = options = reader.options
        self.is_demo = reader.manifest.is_demo
        self.is_dated = bool(options.since or options.until)
        self.subject = words.subject(options)
        self.left_out: list[str] = []
        self._names = cache(lambda each: [row["name"] for row in reader.records("dashboard_names", dimension=each)])
        self._choose_dimensions(reader.snapshot.terms["charge_by"])
        budgets = [row for row in reader.records("budget_list") if self._is_own(row["label"])]
        reader = reader.with_values(team_label=next(iter(options.labels), None))
        self._reader = reader.with_rows("budget_list", budgets).with_values(
            is_for_screen=True, is_cut_at_dates=True, dimensions=self._dimensions, by=self._dimensions[:1]
        )
        self.discount = reader.snapshot.terms["discount"] and in_words("discount", reader.snapshot.terms["discount"])
        self.what_if = " ".join(note.text for note in on_what_if(reader))
        self._read_summary()
        if self.is_empty:
            self.misses = reader.with_values(by=[]).records("filter_misses")
            return
        self._read_attention()
        self._read_charts()
        self._read_budgets()
        self._read_changes()
        self.savings = self._reader.with_values(by=[]).records("savings")
        self._read_trees()

    def marked_cost(self, row: Row, prefix: str = "") -> str:
        cost = row[f"{prefix}cost_usd"]
        return marked_cost(row | {f"{prefix}cost_usd": self._cents.get(cost, cost)}, prefix)

    def _is_own(self, label: str | None) -> bool:
        """Whether all tasks of a budget with this label are among those whose figures the page may hold."""
        labels = self.options.labels
        keys = {each.partition("=")[0] for each in labels}
        return not labels or (label in labels and (len(keys) == 1 or label.startswith("team=")))

    def _choose_dimensions(self, payer: str) -> None:
        given = [each for each in self.options.by if each != "period"]
        first = given or ([payer] if self._names(payer) else [])
        wanted = list(dict.fromkeys([*first, "agent", "model"]))
        self._dimensions = wanted[:MOST_DIMENSIONS]
        self.team_key = next((_noun(each) for each in wanted if each.startswith("label:")), "team")
        self._note_if(len(wanted) > MOST_DIMENSIONS, f"The cost is grouped in only the first {MOST_DIMENSIONS} ways.")

    def _read_summary(self) -> None:
        self.statuses = Statuses(records_of(self._reader.report(REPORTS["status-over-time"])))
        self.span = self._reader.row("dashboard_span")
        self.lagging = [row for row in self._reader.records("stale_sources") if row["is_behind"]]
        self.dates = words.dates(self.options, self.span)
        about = About(self._reader, REPORTS["spend-over-time"])
        self.total = about.total
        self.is_empty: bool = self.total["tokens"] is None and not self.statuses.has_any
        subjects = [each for each in subjects_of(about.report) if each not in (*SAID_OTHERWISE, on_ledgers)]
        self.notes = [note for subject in subjects for note in subject(about)]
        # Explaining would compare each tree with the server's total, even where their sums agree.
        self.notes += on_ledgers(replace(about, is_explaining=False))
        # What the month came to is said once, as its charge.
        self.closing_notes = list(on_differences(self._reader, with_totals=False))

    def _read_attention(self) -> None:
        rows = self._reader.records("dashboard_alerts")
        counts = {row["is_shown"]: row["row_count"] for row in rows}
        shown = [row | dict.fromkeys(COSTS_OF_ALERT * row["is_cost_shared"]) for row in rows if row["is_shown"]]
        self.alerts = list(map(Messages(self._reader).added_to, shown))
        self.alert_count = counts.get(True, 0)
        self.other_alert_count = 0 if self.options.labels else counts.get(False, 0)
        self._note_cut(len(self.alerts), self.alert_count, "alerts")
        # Most waits of past dates are over, and need less attention.
        most_waits = MOST_PAST_WAITS if self.is_dated and not self.span["has_last_export"] else MOST_ROWS
        self.waits = self._leading("input_waiters", "tasks that waited for input", most_waits)
        self.limits = self._leading("dashboard_limits", "task limits that ran out or were close", MOST_ROWS)

    def _read_charts(self) -> None:
        periods = self._reader.records("dashboard_periods")
        calendar = Calendar([row["period"] for row in periods], self.options, self.span["exported_at"])
        self.costs = [self._cost(dimension, calendar) for dimension in self._dimensions]
        # On a team's page, the dearest team would be no news.
        self.leading = next((cost for cost in self.costs if cost["groups"][1:]), self.costs[0])
        self.ended, self.open = self.statuses.charts(calendar)
        self.waiting = waiting_chart(calendar, periods)
        remark = f"The charts show the last {MOST_PERIODS} of {len(periods):,} periods. The totals cover them all."
        self._note_if(len(periods) > MOST_PERIODS, remark)
        self._note_if(self.statuses.is_cut, f"The chart of open tasks shows only {MOST_STATUSES} statuses.")

    def _read_budgets(self) -> None:
        rows = sorted(self._reader.records("monthly_budgets"), key=lambda row: row["month"], reverse=True)
        estimates = {(row["name"], row["month"]): row["estimated_usd"] for row in shown_budgets(self._reader)}
        self.budgets = [
            row | {"cost_usd": row["spent_usd"], "estimated_usd": estimates.get((row["name"], row["month"]))}
            for row in rows[:MOST_BUDGETS]
        ]
        self._note_cut(len(self.budgets), len(rows), "monthly budgets")
        self.budget_notes = list(on_budgets(self._reader))[:MOST_BUDGETS] if rows else []
        dimension, covered = f"label:{self.team_key}", {row["label"] for row in self._reader.records("budget_list")}
        teams = self._reader.records("dashboard_teams", dimension=dimension) if dimension in self._dimensions else []
        self.unbudgeted = [row["name"] for row in teams if f"{self.team_key}={row['name']}" not in covered]

    def _read_changes(self) -> None:
        self.changes = [self._changes(each) for each in self._dimensions if each not in ("root", "job")]
        self.comparison = self._reader.row("dashboard_comparison")
        jobs = records_of(self._reader.with_values(by=["job"]).report(REPORTS["cost-changes"], MOST_GROUPS + 1))
        self.changed_jobs = [row | _group("job", row["job"], {}) for row in jobs[:MOST_GROUPS]]
        self._note_if(len(jobs) > MOST_GROUPS, f"Only the {MOST_GROUPS} most changed jobs are listed.")

    def _read_trees(self) -> None:
        # The dearest and the most changed, so that no query reads the others. One more tells if any is left out.
        roots = [row["root_key"] for row in self._reader.records("dashboard_roots", most_trees=MOST_TREES + 1)]
        leading = self._reader.with_values(trees=roots, by=["root"])
        changed, by_task = leading.records("cost_changes"), leading.with_values(by=["root", "task"])
        dearest = dearest_trees(by_task)
        self.trees = dearest[:MOST_TREES]
        self.tool_notes = list(notes_on("tool_doubts", by_task.row("tool_doubts")))
        keys = [row["root_key"] for row in changed + self.trees] + [row["top_task_key"] for row in self.savings]
        keys += [row["task_key"] for row in self.waits + self.limits]
        keys += [row["task_key"] for tree in self.trees for row in tree["tasks"] + tree["tools"]]
        self.tasks = self._tasks(list(filter(None, keys)))
        self.changed_trees = [row | _group("root", row["root_key"], self.tasks) for row in changed[:MOST_CHANGED_TREES]]
        self._note_if(
            len(changed) > MOST_CHANGED_TREES, f"Only the {MOST_CHANGED_TREES} most changed trees are listed."
        )
        self._note_if(dearest != self.trees, f"Only the {MOST_TREES} dearest trees are shown, by priced cost.")

    def _cost(self, dimension: str, calendar: Calendar) -> Row:
        rows = self._named(
            dimension, self._reader.records("dashboard_series", dimension=dimension, most_groups=MOST_GROUPS)
        )
        known = [row["name"] for row in rows] if dimension in TASK_DIMENSIONS else self._names(dimension)
        for row in rows:
            row["colour"] = colour_of(row["name"], known)
            if row["group_count"] > 1:
                row |= {"name": None, "label": f"{row['group_count']:,} others", "task_id": None, "colour": OTHERS}
                self.left_out.append(f"By {_noun(dimension)}, all but the {MOST_GROUPS} dearest are summed as one.")
        series = [
            calendar.series(_in_chart(row), row["colour"], row["periods"], "cost_usd", self.marked_cost) for row in rows
        ]
        return {"noun": _noun(dimension), "groups": rows, "chart": calendar.chart(series, is_money=True)}

    def _changes(self, dimension: str) -> Row:
        rows = records_of(self._reader.runner.relation("dashboard_changes", dimension=dimension).limit(MOST_GROUPS + 1))
        remark = f"By {_noun(dimension)}, only the {MOST_GROUPS} largest changes are listed."
        self._note_if(len(rows) > MOST_GROUPS, remark)
        return {"noun": _noun(dimension), "rows": self._named(dimension, rows[:MOST_GROUPS])}

    def _named(self, dimension: str, rows: list[Row]) -> list[Row]:
        tasks = self._tasks([row["name"] for row in rows]) if dimension in TASK_DIMENSIONS else {}
        return [row | _group(dimension, row["name"], tasks) for row in rows]

    def _tasks(self, keys: list[str]) -> dict[str, Row]:
        rows = self._reader.records("dashboard_tasks", task_keys=keys, team_key=self.team_key)
        return {row["task_key"]: row for row in rows}

    def _leading(self, name: str, nouns: str, most: int) -> list[Row]:
        rows = records_of(self._reader.runner.defined_relation(name).limit(most))
        self._note_cut(len(rows), rows[0]["row_count"] if rows else 0, nouns)
        return rows

    def _note_cut(self, shown: int, count: int, nouns: str) -> None:
        self._note_if(shown < count, f"Only {shown} of {count:,} {nouns} are listed.")

    def _note_if(self, is_cut: bool, remark: str) -> None:
        if is_cut:
            self.left_out.append(remark)


def _noun(dimension: str) -> str:
    return "tree" if dimension == "root" else dimension.removeprefix("label:")


def _group(dimension: str, name: str | None, tasks: dict[str, Row]) -> Row:
    """What a group is called. A task goes by its title, with its id."""
    if name in tasks:
        return {"label": tasks[name]["title"], "task_id": tasks[name]["task_id"]}
    return {"label": f"(no {_noun(dimension)})" if name is None else name, "task_id": None}


def _in_chart(group: Row) -> str:
    return " ".join(words.short(part, 40) for part in (group["label"], group["task_id"]) if part)


def dearest_trees(reader: Reader) -> list[Row]:
    tasks = reader.records("dashboard_tree_tasks", most_tasks=MOST_TASKS)
    tools = reader.records("dashboard_tools", most_tools=MOST_TOOLS)
    return [
        _tree(list(rows), [tool for tool in tools if tool["root_key"] == root])
        for root, rows in groupby(tasks, key=lambda row: row["root_key"])
    ]


def _tree(tasks: list[Row], tools: list[Row]) -> Row:
    return {
        **tasks[0]["whole"],
        "root_key": tasks[0]["root_key"],
        "tasks": _with_levels(tasks),
        "more_tasks": tasks[0]["row_count"] - len(tasks),
        "tools": tools,
    }


def _with_levels(tasks: list[Row]) -> list[Row]:
    """A task's level is the number of shown tasks above it. A filter may have left its parent out."""
    ends: list[int] = []
    for task in tasks:
        ends = [end for end in ends if task["tree_position"] < end]
        task["level"] = len(ends)
        ends.append(task["tree_position"] + task["subtree_size"])
    return tasks
