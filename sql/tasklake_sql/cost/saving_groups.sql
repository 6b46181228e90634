-- One row per kind of saving and group of --by.
-- In `savings`, NULL says that a kind can't be told for a sum of spend, and 0 that it would have saved nothing.
with other_costs as (
    select
        sums.*,
        null as no_group,
        if(base.max_input_tokens >= most_prompt_tokens, cost_usd, entry_cost(base.net)) as short_prompt_usd,
        entry_cost(anywhere.net) as global_usd
    from chosen_sums as sums
    left join unit_rates as base
        on base.model = if(is_metered, sums.model, null) and base.location = sums.location and applies(base, 0)
    left join (from unit_rates where location = 'global') as anywhere
        on anywhere.model = sums.model and applies(anywhere, most_prompt_tokens)
),

savings as (
    select
        by_group,
        hash(task_key) as id,
        tokens,
        cost_usd,
        case when status in ('FAILED', 'CANCELLED') then cost_usd when status is not null then 0 end as failed,
        case when is_in_retry_loop then cost_usd when not is_in_retry_loop then 0 end as retry_loop,
        case when cacheable_tokens > 0 then cacheable_usd when cacheable_tokens = 0 then 0 end as cache,
        saving_beside(short_prompt_usd) as long_prompt,
        if(location = 'global', 0, saving_beside(global_usd)) as region
    from with_own_groups('other_costs', $by || ['no_group'])
),

totals as (
    select
        by_group,
        sum(tokens) as tokens,
        sum(cost_usd) as cost_usd,
        [sum(failed), sum(retry_loop), sum(cache), sum(long_prompt), sum(region)] as amounts,
        [
            sum(if(failed is null, tokens, 0)), sum(if(retry_loop is null, tokens, 0)), sum(if(cache is null, tokens, 0)),
            sum(if(long_prompt is null, tokens, 0)), sum(if(region is null, tokens, 0))
        ] as unknowns
    from savings
    group by by_group
),

-- Hashes stand for groups and tasks, as millions of pairs of names would not fit in memory.
of_tasks as (
    select group_id, kind_number, id, sum(amount) as amount
    from (
        select hash(by_group) as group_id, id, unnest([1, 2, 3, 4, 5]) as kind_number,
            unnest([failed, retry_loop, cache, long_prompt, region]) as amount
        from savings
        where failed <> 0 or retry_loop <> 0 or cache <> 0 or long_prompt <> 0 or region <> 0
    )
    where amount <> 0
    group by all
),

tops as (
    select group_id, kind_number, task_key as top_task_key, top.amount as top_task_saving_usd
    from (select group_id, kind_number, max({amount: amount, id: id}) as top from of_tasks where amount > 0 group by all)
    inner join task_spend on hash(task_key) = top.id
)

select
    ['failed', 'retry_loop', 'cache', 'long_prompt', 'region'][kinds.kind_number] as kind,
    by_group,
    -- Where nothing has a price, or most of the spend can't be judged, the zeros of the rest would pass for the answer.
    if(
        amounts[kinds.kind_number] = 0 and abs(unknowns[kinds.kind_number]) > if(cost_usd is null, 0, abs(tokens) / 2),
        null,
        amounts[kinds.kind_number]
    ) as saving_usd,
    cost_usd,
    top_task_key,
    top_task_saving_usd,
    tokens::bigint as tokens,
    unknowns[kinds.kind_number]::bigint as unknown_tokens
from totals
cross join range(1, 6) as kinds (kind_number)
left join tops on group_id = hash(by_group) and tops.kind_number = kinds.kind_number
