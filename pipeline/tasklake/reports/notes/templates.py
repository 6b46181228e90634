"""Every note, by its subject. A subject is a row of facts, which mostly comes from the SQL file of that name.

A template is used if the fact `when` is true, or not 0 or empty. `note.py` has the formats, such as {count:#task}.
"""

import math
from typing import Literal, NamedTuple

# The share of a thing that may move the figure by any amount.
UNKNOWN = math.inf


class Template(NamedTuple):
    when: str
    # A fact that any reader can follow, so it names no flag.
    text: str
    # How far the thing may move the figure: a number, a fact, or two facts that are the part and the whole.
    share: float | str | tuple[str, str] = 0
    # What to type, and the same for Python where that differs.
    advice: str = ""
    in_python: str = ""
    # A total is always printed, and first. An aside is about the reader's own folder, and so goes into no file.
    kind: Literal["note", "total", "aside"] = "note"


T = Template
ALWAYS = ""
_BY_COMMAND, _BY_SETTING = "`tasklake export --events` reads", "An export with the setting `events = true` reads"
_READ_THEM = (f"{_BY_COMMAND} them.", f"{_BY_SETTING} them.")
_READ_CALLS = (f"{_BY_COMMAND} the calls.", f"{_BY_SETTING} the calls.")
_READ_TIMES = (f"{_BY_COMMAND} exact times.", f"{_BY_SETTING} exact times.")
_PRICES = ("See --prices.", "See prices=.")
_STATUS = "See `tasklake status`."
_LOST = f"{_STATUS} {{lost_sources:exclude}}"
_NO_TASK = T(
    "sees_no_task",
    "The last export found no task at all, which may mean that its account is not allowed to see any.",
    UNKNOWN,
    "See `tasklake export --dry-run`.",
)
_ESTIMATED = (
    "Estimated: {estimated_share:%} of the cost. An estimate leaves out cached input, so it can be far too low."
)
_ALL_ESTIMATED = "The spend of {estimated:quoted} is all estimated, and leaves out cached input."
_RECENT_ESTIMATES = "{estimated_usd:$} of the recent cost is estimated, without cached input, and so is its time."
_OLDER = "from before the first export, may be older than dated."
_LATER = "dated later, may belong within these dates."
_SIMULATED = T("is_demo", "These tasks are simulated.", kind="total")
# Google's month begins 8 hours after UTC's.
_SHARE_OF_ZONE = 8 / (30 * 24)

WHAT_TO_CHANGE = {
    "failed": "Find out why tasks fail or are cancelled, and give them a budget that stops them sooner.",
    "retry_loop": "Repair the tool, and tell the agent to give up after a few failed calls.",
    "cache": "Keep the start of each prompt the same, with what changes at its end.",
    "long_prompt": "Shorten or split the context, so that prompts stay in the base tier.",
    "region": "Use the location global, where the data may leave its region.",
}

TEMPLATES: dict[str, tuple[Template, ...]] = {
    "dates": (T(ALWAYS, "Dates: {dates}.", kind="total"),),
    "total": (
        T("is_unknown", "Total {dates}: no spend is known.", kind="total"),
        T("is_whole", "Total {dates}: {cost_usd:cost} for {tokens:,} tokens.", kind="total"),
        # Too few for a warning, but the total must not pass for whole.
        T("is_slight", "Total {dates}: {cost_usd:cost} for {tokens:,} tokens ({unpriced_tokens:,} unpriced).",
          kind="total"),
    ),
    "what_if": (T("changes", "This is a what-if, with {changes}.", kind="total"),),
    "lake": (_SIMULATED,),
    "own_settings": (
        T("fault", "The lake's terms apply. Those of your settings can't be read: {fault}", UNKNOWN, kind="aside"),
        T("names", "The lake's terms apply, and your settings differ in {names:some}.", UNKNOWN,
          "See `tasklake terms`, and record them with `tasklake terms --apply`.", kind="aside"),
    ),
    # As advice, the names of other teams and of their projects stay out of a file.
    "filter_misses": (T(ALWAYS, "No task has the {kind} {missing}.", UNKNOWN, "{hint}"),),
    "stalest_source": (
        T("is_behind", "One source or filter was last exported at {stalest_until:%Y-%m-%d %H:%M %Z}.", UNKNOWN,
          f"It is {{stalest_scope}}. {_LOST}"),
    ),
    "lake_freshness": (
        T("is_after_export", "The dates lie after the last export, so nothing is known of them yet.", UNKNOWN),
        _NO_TASK,
        T("reject_count", "{reject_count:#record} could not be read, and may be missing here.", UNKNOWN,
          "See the table `rejects`."),
        T("last_day", "The dates leave out {last_day:%Y-%m-%d}, the month's last day.", "day_share",
          "For the whole month, use --month {last_day:%Y-%m}.", 'For the whole month, use month="{last_day:%Y-%m}".'),
    ),
    "search_gaps": (
        T("refused", "{refused:#project} refused the account, so spend there is unknown: {refused:some}.", UNKNOWN,
          f"{_STATUS} {{refused_sources:exclude}}"),
        T("failed", "{failed:#project} could not be searched, so spend there is unknown: {failed:some}.", UNKNOWN,
          f"{_STATUS} {{failed_sources:exclude}}"),
        T("lacks_projects", "The search for projects failed, so a new project's spend is unknown.", UNKNOWN, _STATUS),
    ),
    "label_rules": (
        # Only by number, as a note may go into one team's file, and a rule may name another.
        T("unused", "No task matches [[label_rules]] number {unused:some}.", UNKNOWN,
          "Check its spelling, and the rules above it."),
        T("misspelling", "{misspelling}", UNKNOWN, "Correct the rule, and run `tasklake terms --apply`."),
        T("keys", "Rules set the label {keys:some} of some tasks."),
    ),
    "event_progress": (
        T("unread_task_count",
          "The events of {unread_task_count:#task} are still to be read, which can change costs and their dates.",
          UNKNOWN),
        T("unread_task_count", "Later exports read the rest.", 0, "That takes {seconds_left:length}{limit_words}."),
        T("refused_task_count",
          "The account may not read the events of {refused_task_count:#task}, whose cost stays estimated."),
    ),
    "estimates": (
        T("needs_events", _ESTIMATED, "estimated_share", *_READ_CALLS),
        T("has_events", _ESTIMATED, "estimated_share", _STATUS),
        T(ALWAYS,
          "Tokens that no model call covers are estimated as {output_share:percent} output and the rest uncached "
          "input.", 0, "That is the setting output_share = {output_share}."),
    ),
    "unpriced": (
        T("only_models", "Unpriced: {share:%} of the tokens, from {models}.", "share", *_PRICES),
        T("only_no_model", "Unpriced: {share:%} of the tokens, from tasks with no model.", "share",
          "See --default-model.", "See default_model=."),
        T("both", "Unpriced: {share:%} of the tokens, from {models} and tasks with no model.", "share",
          "See --prices and --default-model.", "See prices= and default_model=."),
    ),
    "price_facts": (
        T("unknown_models", "Unpriced, with no known rate: {unknown_models:tokens}.", 0,
          "Add rates with --prices FILE.", "Add rates with prices=FILE."),
        T("uncovered_models",
          "Unpriced, as none of the model's rates covers their date or their size of prompt: "
          "{uncovered_models:tokens}.", 0, "Add a rate for them with --prices FILE.",
          "Add a rate for them with prices=FILE."),
        T("no_model_tokens",
          "Unpriced, as their tasks name no model and their agent's is not known: {no_model_tokens:,} tokens.", 0,
          "Use --default-model [AGENT=]MODEL.", "Use default_model=[AGENT=]MODEL."),
        T("extras", "Unpriced, as the API does not say how they are billed: {extras}.",
          ("unpriced_extra_tokens", "tokens")),
        T("unpriced_grounding_count",
          "Unpriced: {unpriced_grounding_count:#use} of grounding by {grounding_models:two}, with no rate or no "
          "count of queries.", UNKNOWN, *_PRICES),
        T("priced_grounding_count",
          "The cost includes the grounding of {priced_grounding_count:#prompt}, before any free allowance."),
        T("default_models", "Assumed as the default model, for tasks that name none: {default_models:tokens}."),
        T("earlier_models",
          "The agent's model is only assumed for earlier spend, from before it was read: {earlier_models:tokens}.",
          ("earlier_tokens", "tokens"), "See --default-model.", "See default_model=."),
        T("uncertain_tokens",
          "A task moved to another agent between two exports, so {uncertain_tokens:,} tokens may belong to either "
          "model."),
        T("regions",
          "Regional premium: {regions:some}. This assumes that a model runs in the location in its name, or else in "
          "its task's.", 0, "The setting regional_premium = false turns it off."),
        T("discount", "A discount of {discount} is taken off the built-in rates.", 0,
          "list_cost_usd is the cost without it."),
        T("spares_price_file", "The discount does not apply to the rates of the price file."),
        T("unused_prices", "In the price file, but matching no task's model: {unused_prices:some}.",
          ("not_by_file", "tokens"), "Check the spelling."),
        T("has_claude",
          "Claude's cache writes are priced a fifth too low, because the API counts them as ordinary input."),
        T("deferred_tokens",
          "Deferred tasks spent {deferred_tokens:,} tokens. They may be billed at a lower rate than the one used "
          "here."),
        T("tokens_without_details",
          "Any grounding is missing from calls with {tokens_without_details:,} tokens, which an older release "
          "exported."),
    ),
    "rate_sources": (T(ALWAYS, "Rates from {source}: {models:some}."),),
    "dropped_rates": (
        T("tier_tokens", "The price file has no long-context tier for {model}, so long prompts take its base rate.",
          ("tier_tokens", "tokens"),
          "Add a row with min_input_tokens {tier_start} and its rates ({tier_rates:rates})."),
        T("media_tokens", "The price file gives {model} the rates of text for audio and images too.",
          ("media_tokens", "tokens"), "Add the columns audio_input, cached_audio_input and media_output."),
    ),
    "spend_coverage": (
        T("unreported_tasks",
          "The API does not report the own spend of {unreported_tasks:#task}. It is unknown, not 0.",
          "unreported_share"),
        T("doubtful_tasks",
          "The own spend of {doubtful_tasks:#task} may include what subtasks spent."),
        T("outdated_tasks",
          "The spend of {outdated_tasks:#task} may be too low, as the task that reported it was deleted.",
          UNKNOWN),
        T("differing_trees",
          "The sum of {differing_trees:#tree} differs from the server's total by {difference:,} tokens.",
          ("difference", "all_tokens"), "`tasklake check` lists them."),
    ),
    "later_backlog": (
        T("backlog_tokens", f"Backlog: {{backlog_tokens:,}} tokens, {_OLDER}", ("backlog_tokens", "all_tokens"),
          *_READ_TIMES),
        T("later_tokens", f"Backlog: {{later_tokens:,}} tokens, {_LATER}", ("later_tokens", "all_tokens"),
          *_READ_TIMES),
    ),
    "missed_trees": (
        T(ALWAYS, "The dates choose trees by when their root was created, and the figures are for their whole life."),
        T("root_id",
          "Choosing trees by their start leaves out {root_id}, which spent {tokens:,} tokens within the dates.",
          ("missed_tokens", "all_tokens"), "Add --within-dates.", "Add within_dates=True."),
    ),
    "fact_gaps": (
        T("unread_count", "The calls of {unread_count:#task} are unknown.", ("unread_count", "task_count"),
          *_READ_THEM),
        T("untimed_count",
          "The durations of {untimed_count:#task} are unknown, as a part of their history was not seen."),
        T("inexact_count", "The durations of {inexact_count:#task} may hide a change of status between two exports.",
          ("inexact_count", "timed_count")),
    ),
    "tool_doubts": (
        T("unread_count", "The budgets of {task_count:#task} count {unread_count:,} tool calls that are not here.",
          ("unread_count", "all_count"), *_READ_THEM),
        T("has_none", "No tool call has been read.", UNKNOWN, *_READ_THEM),
        T("unknown_count",
          "Calls not known to have failed or succeeded, which the error rate leaves out: {unknown_count:,}."),
        T("unanswered_count", "Calls with no result, which have no duration: {unanswered_count:,}."),
    ),
    "comparison_facts": (
        T(ALWAYS,
          "Total for {dates} ({zone}): {cost_usd:unknown}, against {previous_cost_usd:unknown} in the period before.",
          kind="total"),
        T(ALWAYS, "This sets {dates} against {earlier_dates}.{default_dates}"),
        T("is_unfinished", "Only {passed_percent}% of the dates had passed at the last export, so a fall may be none.",
          "share_to_come", "Give --since DATE alone.", "Give since=DATE alone."),
        # Only backlog whose task lived across the start of a period can be in the wrong one.
        T("unwatched",
          "{unwatched} began before the first export{whose}, at {watched_since:%Y-%m-%d %H:%M}, so a rise may be "
          "none.", ("backlog_tokens", "tokens")),
        T("backlog_tokens", f"Backlog: {{backlog_tokens:,}} tokens of the two periods, {_OLDER}", 0, *_READ_TIMES),
        T("unpriced_tokens",
          "The change and its parts are those of the priced tokens alone, and are unknown where a group has only "
          "unpriced ones in a period."),
    ),
    "job_facts": (
        T("left_out_count",
          "Rates and percentiles leave out {left_out_count:,} of {run_count:#run}, as not ended or not wholly priced.",
          kind="total"),
        T("few_count", "Too few runs to tell: {few_count:,} of {row_count:#row} rest on fewer than {least_runs}.",
          UNKNOWN, "Choose longer dates."),
        T("earlier_dates", "The change is against the runs begun in {earlier_dates}."),
        T("is_unfinished", "The dates go on after the last export, so a fall may be none.", UNKNOWN,
          "Give --since DATE alone.", "Give since=DATE alone."),
        T("starts_too_early", "The period before starts earlier than the data, so a rise may be none.", UNKNOWN),
    ),
    "savings": (
        T("is_unknown", "Dates: {dates}. No spend is known.", kind="total"),
        T("is_known", "Dates: {dates}, with a cost of {cost_usd:amount}. The kinds overlap, so they have no total.",
          kind="total"),
        T("unread", "retry_loop, cache and long_prompt need events, which are missing for {unread:%} of the tokens.",
          "unread", *_READ_THEM),
        T("toolless", "retry_loop needs tool calls, which are missing for {toolless:%} of the tokens.", "toolless",
          *_READ_THEM),
        T("lacks_premium",
          "The regional premium is turned off, so region counts only the price file's rates for a location."),
    ),
    "what_if_total": (
        T(ALWAYS,
          "On {model} they would cost {what_if_usd:amount}, though another model would use other numbers of tokens.",
          kind="total"),
        T("has_gaps", "{model} has no rate for the date, place or size of prompt of {unrated_tokens:,} tokens.{start}",
          UNKNOWN, "Choose other dates, or add a rate with --prices FILE.",
          "Choose other dates, or add a rate with prices=FILE."),
        T("unpriced_usd", "what_if_usd includes {unpriced_usd:$} for tokens that are unpriced, and so not in the cost.",
          ("unpriced_usd", "cost_usd")),
        T("unrated_grounding_usd",
          "what_if_usd leaves out grounding that cost {unrated_grounding_usd:$}, as {model} has no rate for it.",
          ("unrated_grounding_usd", "cost_usd"), *_PRICES),
    ),
    "budget_months": (
        T("has_none", "No budget is set.", 0,
          "Add [[budgets]] with a name and monthly_usd to tasklake.toml, and run `tasklake terms --apply`.",
          kind="total"),
        T("months", "Budgets for {months} ({zone}), as of {as_of:%Y-%m-%d %H:%M}.", kind="total"),
    ),
    "budgets": (
        T("lost_sources", "A budget may have more spend in {lost_sources:some}, whose export is failing.", UNKNOWN,
          _LOST),
        _NO_TASK,
        T("waiting", "The spend of {waiting:quoted} can still rise, as events wait to be read.", UNKNOWN, _STATUS),
        T("needs_events", _ALL_ESTIMATED, 1, *_READ_CALLS),
        T("has_events", _ALL_ESTIMATED, 1, _STATUS),
        T("is_filtered", "Filters choose the budgets that those tasks count toward, and change no figure."),
    ),
    "budget_progress": (
        T("is_running", 'The forecast for "{name}" is {forecast_method}.'),
        T("unpriced_tokens", 'The budget "{name}" leaves out {unpriced_tokens:,} unpriced tokens in {month:%Y-%m}.'),
        T("unreported_tasks",
          'The budget "{name}" leaves out {unreported_tasks:#task} of unknown spend in {month:%Y-%m}.'),
        T("backlog_usd", f'Backlog: {{backlog_usd:$}} of "{{name}}" in {{month:%Y-%m}}, {_OLDER}',
          ("backlog_usd", "spent_usd"), *_READ_TIMES),
        T("later", f'Backlog: {{later}} of "{{name}}" after {{month:%Y-%m}}, {_LATER}', ("later_usd", "spent_usd"),
          *_READ_TIMES),
        T("lacks_project", 'The budget "{name}" is for the project {project}, which the lake has under no such name.',
          UNKNOWN, "Check its spelling, `parents` and `exclude`."),
        T("is_idle", 'The budget "{name}" covers no spend in {month:%Y-%m}.', UNKNOWN,
          "If it should, check its label, agent and project."),
    ),
    "alert_coverage": (
        T("as_of", "As of the last export, at {as_of:%Y-%m-%d %H:%M} {zone}.", kind="total"),
        T("has_no_export", "No export has succeeded yet, so no spend is known.", kind="total"),
        _SIMULATED,
        T("needs_events", _RECENT_ESTIMATES, ("estimated_usd", "cost_usd"), *_READ_CALLS),
        T("has_events", _RECENT_ESTIMATES, ("estimated_usd", "cost_usd"), _STATUS),
        T("backlog_usd", "{backlog_usd:$} of backlog counts toward budgets, but is no spike or runaway."),
        T("rules_off", "These rules are off: {rules_off:all}."),
    ),
    "statement_totals": (
        # Only --month gives one month's statement, so only then is the total called that month's.
        T("month", "Total for {month:%Y-%m} ({state}, {zone}): {cost}.", kind="total"),
        T("dates", "Total of the spend {dates}, in {zone}, on any statement: {cost}.", kind="total"),
        T("is_everything", "Total of all statements ({zone}): {cost}.", kind="total"),
    ),
    "charge_totals": (
        T(ALWAYS, "Charges for {months} ({state}, {zone}): {amounts}.", kind="total"),
        T("has_more_corrections", "Corrections to months with no invoice come on top.", kind="total"),
    ),
    "invoice": (T(ALWAYS, "{month}: {comparison}"),),
    "frozen_prices": (
        T("frozen_unpriced_tokens",
          "Unpriced: {frozen_unpriced_tokens:,} tokens had no price at the close, and are left out.",
          ("frozen_unpriced_tokens", "tokens"), "A rate in the setting `prices` brings a correction."),
    ),
    "focus_totals": (
        T("unpriced_tokens",
          "FOCUS allows no unknown cost, so {unpriced_tokens:,} tokens have a BilledCost of 0 and the x_CostBasis "
          "unpriced.", ("unpriced_tokens", "tokens")),
        T("lacks_account", 'BillingAccountId is "unknown", as tasks do not name theirs.', 0,
          "Set billing_account in tasklake.toml."),
    ),
    "close": (
        T(ALWAYS, "{month} was closed on {closed_at:%Y-%m-%d}, and its statement no longer changes.", 0,
          "Its pricing was: {pricing}."),
    ),
    "open_month": (T("month", "{month:%B %Y} is not closed, so these figures can still change."),),
    "stale_sources": (
        T("watched_until",
          "The export of {project} ({location}) is stale. What it has spent since {watched_until:%Y-%m-%d %H:%M %Z} is "
          "missing."),
        T("is_unseen", "No export of {project} ({location}) has succeeded, so its spend is missing."),
    ),
    "more_stale_sources": (T("projects", "So is spend of {projects:some}."),),
    "note_of_close": (T(ALWAYS, "At the close: {text}"),),
    "books": (
        T("has_no_month", "Months that are not closed can still change."),
        T("was_passed", "{month} was never closed, and can still change."),
        T("can_close", "{month} is not closed, and can still change.", 0, "`tasklake close {month}` freezes it."),
        T("latest_month", "Months begin and end in {zone}, the time zone in which they were closed."),
        T("is_past_next",
          "Changes to closed months are on the statement of {next_month}, until a later month is closed."),
    ),
    "zone": (
        T("is_other", "Google bills by Pacific time, and the first close fixes the zone of all.", _SHARE_OF_ZONE,
          'To match the bill, {first_step}set tz = "America/Los_Angeles" and run `tasklake terms --apply`.'),
    ),
    "sharing": (
        T("allocate", "The payer is {charge_by}, and cost that has none is shared ({allocate})."),
        T("is_unshared", "The payer is {charge_by}, and cost that has none is not shared."),
        T("has_no_payer", "No task has the payer {charge_by}, so nothing is shared.", UNKNOWN,
          "Name the payer in the setting `charge_by`."),
    ),
    "other_hours": (
        T(ALWAYS, "{month} was closed in {tz}, so its statement covers other hours than this report.", _SHARE_OF_ZONE,
          "Add --tz {tz} for the same hours.", 'Add tz="{tz}" for the same hours.'),
    ),
    "lost_closes": (
        T(ALWAYS,
          "{month} is closed, but its frozen {part} are lost from the lake. Restore the lake from a backup. Or undo "
          "each close from the latest back to it, ending with `tasklake close --reopen {month}`, and close them "
          "again: the figures may then differ from those sent.", UNKNOWN),
    ),
    "cost_differences": (
        T(ALWAYS,
          "{usage_month} is closed, and this report differs from its statement in {group_count:#group}{totals}.",
          ("moved_usd", "closed_usd"), "See `tasklake report statement --month {usage_month}`.",
          'See `lake.report("statement", month="{usage_month}")`.'),
    ),
    "unfinished_exports": (
        T(ALWAYS,
          "{name} was last exported at {exported_at:%Y-%m-%d %H:%M %Z}, before the month ended, and may have spent "
          "more.", UNKNOWN),
    ),
    # This does not stop a close, or one misspelt project would stop them all.
    "close_figures": (
        T("never_exported",
          "No export of {never_exported:some} has ever succeeded, so none of its spend is in this close.", UNKNOWN),
    ),
    "new_close": (
        T("passed_months", "Left open, and now too early to close: {passed_months:some}. Their statements stay live.",
          UNKNOWN),
        T("earlier_invoice", "An earlier close of {month} had an invoice of {earlier_invoice}, and this one has none.",
          UNKNOWN, "To keep it, reopen the month and close it with --invoice."),
    ),
    "no_invoice": (
        T("uncounted_models", "The bill gives no invoice, as it counts no tokens for {uncounted_models:some}.", 0,
          "Download it with the column Usage amount.", kind="total"),
        T("lacks_currency", "The bill gives no invoice, as it does not name one currency.", 0,
          "Use a Cost table with its first lines, or the BigQuery export.", kind="total"),
    ),
    "bill_invoice": (
        T("rest", "Other usage in the lake's projects, for {rest}, stays out of the invoice.", kind="total"),
        T(ALWAYS, "At the bill's net rates, the tasks' own usage gives an invoice of {invoice}.", kind="total"),
        T("unbilled_tokens",
          "{unbilled_tokens:,} of the tasks' tokens are not on the bill under their model, and add nothing to the "
          "invoice.", ("unbilled_tokens", "tokens"), "To pass on another amount, close with --invoice.",
          "To pass on another amount, give `tasklake close` an invoice."),
    ),
    "bill_facts": (
        T("has_no_cost",
          "Billed for {month} (Pacific time): {billed_usd:$}. The lake has no priced spend in that month to compare "
          "it with.", kind="total"),
        T("has_cost",
          "Billed for {month} (Pacific time): {billed_usd:$}, against the lake's {cost_usd:$}{closed_at}. The "
          "difference is {difference_usd:$}: {quantity_difference_usd:$} of quantity and {rate_difference_usd:$} of "
          "rate{unsplit}.", kind="total"),
        T("lacked_projects", "{lacked_usd:$} is billed to projects that the lake lacks: {lacked_projects:some}.",
          ("lacked_usd", "billed_usd"), "If agents run there, export them."),
        T("why_not_closed", "The closed total of {closed_usd:$} is not the {live_usd:$} here, as {why_not_closed}.",
          ("moved_usd", "closed_usd")),
        T(ALWAYS, "The bill comes to {net_usd:$}. Compared here: {gross_usd:$} before credits of {credits_usd:$}."),
        T("introductory_usd",
          "Introductory credits of {introductory_usd:$} count as part of the rate: {introductory_models:sorted}."),
        T("left_out", "Left out, {left_out_usd:$} in all: {left_out}."),
        T("stated_usd", "The file's own total is {stated_usd:$}, but its lines add up to {net_usd:$}.",
          ("misstated_usd", "gross_usd"), "Download it again."),
        T("exchange_rate",
          "Converted from {currencies:sorted} at the bill's own rate of {exchange_rate} to the US dollar."),
        T("missing_days", "The bill's lines run only from {first_day} to {last_day}, not the whole month.",
          "missing_share", "Download the whole month."),
        T("invoiced_later_usd",
          "{invoiced_later_usd:$} of the month's use is on another month's invoice, and is counted here."),
        T("lacks_month", "The file names no month, so it is taken to be this one.", UNKNOWN, "Keep its file name."),
        T("lacks_project", "The file names no project, so it may hold others' use.", UNKNOWN, "Filter it by project."),
        T("lacks_currency", "The file names no currency. Its amounts are taken as US dollars."),
        T("lacks_tokens", "Where the file counts no tokens, the rate and the parts of the difference are unknown."),
        T("lacks_credits", "The file has no column for credits, so they are unknown."),
        T("takes_negatives_as_credits", "The file has no Credit type, so its negative lines are taken as credits."),
        T("is_order_assumed",
          "The file's dates could have the day or the month first. They are read to fit the month."),
        T("is_in_cents", "The file's costs are rounded to cents, which makes the rates of small lines rough."),
        T("is_amount_shortened",
          "A spreadsheet has shortened some token counts, as in 1.23457E+11, so they are rough."),
        T("assumed_project",
          "The bill's project {assumed_project[0]} is taken to be the lake's {assumed_project[1]}, spelt another way.",
          UNKNOWN, "Say which is meant with --bill-project.", "Say which is meant with bill_project=."),
        T("unbilled_projects", "The bill charges nothing for Vertex AI or Claude to {unbilled_projects:some}.", UNKNOWN,
          "If it spells a project another way, use --bill-project.",
          "If it spells a project another way, use bill_project=."),
        T("uncredited_models",
          "Billed at about twice the introductory rate, with no credit in the file: {uncredited_models:sorted}.",
          UNKNOWN, "Give a bill with its credits."),
        T("other_tiers_usd",
          "{other_tiers_usd:$} is billed under Priority, batch or other SKUs that don't have the standard rate.",
          ("other_tiers_usd", "billed_usd")),
        T("sharing_models",
          "One SKU covers several models, so it is shared out by the lake's tokens: {sharing_models:sorted}."),
        T("unmatched_usd",
          "{unmatched_usd:$} is billed under SKUs that match no model. Their rows have a sku and no model."),
        T("grounding_usd",
          'The lake\'s {grounding_usd:$} for grounding is under each model as "other", not under its SKU.'),
        T("unpriced_tokens",
          "Where tokens are unpriced, cost_usd is unknown or too low, and the difference is not split."),
    ),
}  # fmt: skip
