-- One row per period of an agent's model that this commit is the first to know.
select agent_key, position, started_at from agents
except
select agent_key, position, started_at from previous_agents
