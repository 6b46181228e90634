"""Reading the agents whose model is needed into staging."""

import logging
from datetime import datetime

from tasklake.api.agents import AgentReading, AgentUnavailable
from tasklake.api.client import Client
from tasklake.export.scope import Scope
from tasklake.export.staging import Staging
from tasklake.export.threads import for_each
from tasklake.graph.runner import Runner
from tasklake.text import counted, printable

log = logging.getLogger(__name__)


def read_agents(client: Client, staging: Staging, agent_keys: list[str]) -> None:
    """An agent that can't be read is staged as such, and noted once."""
    refusals: dict[str, str] = {}

    def read(agent_key: str) -> None:
        try:
            staging.add_agent(*client.get_agent(agent_key))
        except AgentUnavailable as error:
            refusals[agent_key] = str(error)
            staging.add_agent(AgentReading(agent_key), None)

    if agent_keys:
        for_each(agent_keys, read, client.transport.stop)
    if refusals:
        _note(refusals)


def wanted_agents(runner: Runner, scope: Scope, staging: Staging, due_if_asked_by: datetime | None) -> list[str]:
    rows = runner.records(
        "wanted_agents",
        location_name=scope.parent.location_name,
        agent_keys=sorted(staging.checkpoint.agent_keys),
        due_if_asked_by=due_if_asked_by,
    )
    return [row["agent_key"] for row in rows]


def _note(refusals: dict[str, str]) -> None:
    agent_key, reason = min(refusals.items())
    others = f" and {counted(len(refusals) - 1, 'other agent')}" if len(refusals) > 1 else ""
    log.warning(
        "Could not read the model of the agent %s%s (%s). The tasks are exported all the same. To price those that "
        "name no model, grant aiplatform.agents.get and export with --full, or give reports "
        "--default-model AGENT=MODEL.",
        printable(agent_key),
        others,
        reason,
    )
