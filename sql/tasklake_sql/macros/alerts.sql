-- How well the cost of a group of priced entries is known, as a struct to unnest.
create macro basis_facts(basis, tokens, cost_usd) as {
    cost_basis: basis_of_group(basis),
    estimated_usd: sum(if(basis = 'estimated', cost_usd, 0)),
    unpriced_tokens: sum(if(basis = 'unpriced', tokens, 0))::bigint
};

-- How far back a runaway's 24 hours reach. An estimate was spent before the export that dates it, so one from the first
-- half hour is left out. Otherwise two daily exports that came a minute short of a day apart would count as one day.
create macro window_seconds(basis) as if(basis = 'estimated', 84600::bigint, 86400::bigint);

-- Whether spend has reached a percentage of a budget. Without the casts, the product would have to fit in 18 digits, and
-- then beside the spend's 18 decimals.
create macro reaches_percent(spent_usd, budget_usd, percentage) as
    spent_usd::decimal(38, 12) * 100 >= budget_usd::decimal(38, 6) * percentage;

-- The order in which the rules' alerts are listed and sent.
create macro rule_position(rule) as list_position(
    ['budget', 'budget_forecast', 'runaway', 'spike', 'task_budget', 'waiting', 'unpriced', 'stale', 'export_failed'], rule
);

-- Whether an export's error says that the account was turned away, which no retry will mend.
create macro is_refusal(message) as coalesce(regexp_matches(message, 'HTTP 40[13]|Google refused the credentials'), false);

-- Whether a row of budget_list covers a project, which may go by its id or its number.
create macro covers_project(budget, id) as budget.project is null or id in (budget.project, budget.project_number);

-- Whether spend counts toward a row of budget_list. Spend comes once with no label, and once for each that it has.
create macro counts_toward(budget, its_label, its_agent, its_project) as
    coalesce(budget.label, '') = coalesce(its_label, '')
    and (budget.agent is null or budget.agent = its_agent)
    and covers_project(budget, its_project);
