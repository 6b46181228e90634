"""Each token has one owner, however the server fills its ledgers."""

import random

import pytest

from support.truth import grow_trees
from tasklake.emulator.world import Ledgers

every_way = pytest.mark.parametrize("way", Ledgers, ids=lambda way: way.name)


def chain(world):
    """The worked example of docs/reference/counting.md."""
    a = world.create("a", "WORKING", token_limit=1000)
    b = world.create("b", "WORKING", parent=a)
    c = world.create("c", "WORKING", parent=b, token_limit=500)
    for task, tokens in ((a, 50), (b, 100), (c, 200)):
        world.spend(task, tokens, tokens // 50)
    return a, b, c


def ledger(world, own, total=None, **subtasks):
    lines = [] if own is None else [{"root": {}, "spent": {"tokenCount": str(own)}}]
    lines += [
        {"subTask": {"task": f"{world.parent}/tasks/{name}"}, "spent": {"tokenCount": str(tokens)}}
        for name, tokens in subtasks.items()
    ]
    consumption = {} if total is None else {"tokenConsumption": {"limit": "9999", "spent": str(total)}}
    return {"budgetConsumptionDetail": {"attributions": lines, **consumption}}


NO_LEDGER = {"budgetConsumptionDetail": None}


def tree_totals(project):
    rows = project.sql("select root_key, sum(own_tokens) as tokens from task_spend group by root_key")
    return {row["root_key"]: row["tokens"] or 0 for row in rows}


def true_totals(world):
    roots = [task for task in world.tasks.values() if not task.parent]
    return {world.key(root): sum(task.tokens for task in root.subtree()) for root in roots}


@every_way
def test_grandchild_spend_is_counted_once(new_project, way):
    project = new_project(ledgers=way)
    chain(project.world)
    project.export()
    rows = project.report("spend-per-subtask")
    assert [(r["task_id"], r["depth"], r["own_tokens"], r["subtree_tokens"], r["own_tool_calls"]) for r in rows] == [
        ("a", 0, 50, 350, 1),
        ("b", 1, 100, 300, 2),
        ("c", 2, 200, 200, 4),
    ]
    assert [row["share_of_root"] for row in rows] == [1, 300 / 350, 200 / 350]
    assert [row["difference_tokens"] for row in rows] == [0, None, 0]


# Seed 3 has every difficulty at once. Copies are told apart by their lines, so they meet the other seeds too.
@pytest.mark.parametrize(("way", "seed"), [*((way, 3) for way in Ledgers), (Ledgers.COPIES, 0), (Ledgers.COPIES, 1)])
def test_each_token_of_random_trees_has_one_owner(new_project, way, seed):
    project = new_project(ledgers=way, spells_project_by_number=seed % 2, omits_zero_lines=seed // 2)
    tasks = grow_trees(project.world, random.Random(seed), 250)
    for task in random.Random(seed).sample(tasks, 25 * (seed > 0)):
        task.is_listed = task.parent is None
    for root in {task.root for task in tasks if task.parent}:
        # A copy that names no subtask can't be told from a ledger of the holder's own; see docs/reference/counting.md.
        project.world.spend(root.children[0], 1)
    project.export()

    assert tree_totals(project) == true_totals(project.world)
    rows = {row["task_key"]: row for row in project.sql("from task_spend")}
    hides_nothing = way in (Ledgers.ROOTS_ONLY, Ledgers.OWN_SPEND, Ledgers.COPIES)
    for task in tasks:
        row = rows.get(project.world.key(task))
        if task.is_listed and row["spend_source"] in ("own_ledger", "ancestor_ledger"):
            is_whole = hides_nothing or all(each.is_listed for each in task.subtree())
            assert row["own_tokens"] == task.tokens or not is_whole, task.id
        if task.is_listed and hides_nothing and task.tokens:
            assert (row["own_tokens"], row["root_key"]) == (task.tokens, project.world.key(task.root))


def test_spend_that_no_ledger_determines_is_unknown_and_its_holder_is_marked(project):
    a, b, c = chain(project.world)
    a.overrides, b.overrides, c.overrides = ledger(project.world, 50, b=300), NO_LEDGER, NO_LEDGER
    project.export()
    assert project.by_id("task_spend", "own_tokens") == {"a": 50, "b": 300, "c": None}
    assert project.by_id("task_spend", "spend_source") == {
        "a": "own_ledger",
        "b": "includes_unreported",
        "c": "unreported",
    }


def test_bare_total_counts_for_the_task_and_all_below_it(project):
    a, b, _ = chain(project.world)
    a.overrides, b.overrides = ledger(project.world, None, total=350), ledger(project.world, 100, c=200)
    project.export()
    assert project.by_id("task_spend", "own_tokens") == {"a": 50, "b": 100, "c": 200}


def test_own_spend_is_never_negative_and_a_difference_is_shown(project, cli):
    a, b, _ = chain(project.world)
    a.overrides, b.overrides = ledger(project.world, 50, total=200, b=150), NO_LEDGER
    project.export()
    assert project.by_id("task_spend", "own_tokens") == {"a": 50, "b": 0, "c": 200}
    assert "a difference of +50" in cli("report", "spend-per-subtask", "--lake", project.lake).out


def test_never_listed_subtask_stands_under_the_deepest_task_that_names_it(project):
    _, b, c = chain(project.world)
    c.is_listed = False
    project.export()
    row = project.report("spend-per-subtask")[-1]
    assert (row["task_id"], row["parent_key"], row["own_tokens"]) == ("c", project.world.key(b), 200)
    assert (row["is_listed"], row["status"]) == (False, None)


def test_share_of_an_unseen_root_is_unknown(project):
    a, _, _ = chain(project.world)
    a.is_listed = False
    project.export()
    rows = project.report("spend-per-subtask")
    assert [(row["root_key"], row["own_tokens"], row["share_of_root"]) for row in rows] == [
        (project.world.key(a), 100, None),
        (project.world.key(a), 200, None),
    ]


def test_loop_of_parents_ends(project):
    world = project.world
    for name, parent, tokens in (("x", "y", 1), ("y", "z", 20), ("z", "x", 300), ("self", "self", 4000)):
        references = {"parentTaskId": f"{world.parent}/tasks/{parent}", "rootTaskId": None}
        world.create(name, overrides=references | ledger(world, tokens))
    project.export()
    assert sorted(tree_totals(project).values()) == [321, 4000]


def test_chain_past_the_depth_limit_is_refused(new_project):
    project, parent = new_project(ledgers=Ledgers.ROOTS_ONLY), None
    for _ in range(110):
        parent = project.world.create(parent=parent)
    assert "limit of 100" in project.try_export().errors[0]


@every_way
@pytest.mark.parametrize("keeps_lines", [True, False])
def test_deleted_task_keeps_its_spend(new_project, way, keeps_lines):
    project = new_project(ledgers=way, keeps_deleted_lines=keeps_lines)
    _, b, c = chain(project.world)
    project.export()
    project.world.advance(hours=1)
    project.world.delete(c)
    project.world.spend(b, 7)
    project.export()
    assert project.by_id("task_spend", "own_tokens") == {"a": 50, "b": 107, "c": 200}
    assert project.by_id("tasks", "deleted_at") == {"a": None, "b": None, "c": project.world.now.replace(microsecond=0)}


def test_filters_choose_rows_and_change_no_figure(project):
    world = project.world
    a, b, c = chain(world)
    a.labels, c.labels, b.agent = {"team": "red", "env": "prod"}, {"team": "blue"}, "helper"
    world.advance(days=2)
    world.spend(world.create("later"), 1000)
    project.export()
    whole = {row["task_id"]: row for row in project.report("spend-per-subtask")}
    assert list(whole) == ["later", "a", "b", "c"]
    for filters, expected in (
        ({"label": "team=red"}, "a b"),
        ({"label": ["team=red", "team=blue", "env=prod"]}, "a b c"),
        ({"label": {"team": "blue", "env": "test"}}, ""),
        ({"agent": f"{world.parent}/agents/helper"}, "b"),
        ({"root": "b"}, "b c"),
        ({"root": f"projects/12345/locations/{world.location}/agents/x/tasks/a"}, "a b c"),
        ({"until": "2026-12-02"}, "a b c"),
        ({"since": "2026-12-02"}, "later"),
        ({"limit": 2}, "later a"),
    ):
        assert project.report("spend-per-subtask", **filters) == [whole[name] for name in expected.split()], filters


def test_tree_of_an_unseen_root_is_dated_by_its_first_subtask(project):
    world = project.world
    root = world.create("root")
    for name in ("first", "second"):
        world.advance(days=2)
        world.spend(world.create(name, parent=root, labels={"seen": "yes"}), 5)
    project.export(filter="labels.seen=yes")
    assert len(project.report("spend-per-subtask", since="2026-12-03", until="2026-12-04")) == 2
    assert project.report("spend-per-subtask", since="2026-12-04") == []


def test_runs_of_a_template_make_one_wide_tree(new_project):
    project = new_project(runs_are_subtasks=True, ledgers=Ledgers.ROOTS_ONLY)
    template = project.world.create("nightly", "IDLE", cron="0 2 * * *")
    for number in range(1, 1501):
        project.world.spend(project.world.mint_run(template), number)
    project.export()
    top, second = project.report("spend-per-subtask", limit=2)
    assert (top["subtree_tokens"], top["subtree_size"], second["own_tokens"]) == (1500 * 1501 // 2, 1501, 1500)


def test_spend_that_only_a_deleted_task_reported_is_marked_while_the_task_goes_on(new_project):
    project = new_project(ledgers=Ledgers.ROOTS_ONLY)
    a, b, c = chain(project.world)
    project.world.set_status(c, "COMPLETED")
    project.export()
    project.world.delete(a)
    project.world.spend(b, 5)
    project.export()
    assert project.by_id("task_spend", "spend_source") == {
        "a": "own_ledger",
        "b": "outdated_ledger",
        "c": "ancestor_ledger",
    }


def test_total_of_a_task_that_a_ledger_passes_over_is_not_taken_from_its_parent(project):
    a, b, c = chain(project.world)
    d = project.world.create("d", parent=c, overrides=NO_LEDGER)
    a.overrides, b.overrides = ledger(project.world, 50, b=100, d=30), NO_LEDGER
    c.overrides = ledger(project.world, None, total=30)
    project.export()
    assert project.by_id("task_spend", "own_tokens") == {"a": 50, "b": 100, "c": None, d.id: 30}
