-- One row per task whose events a later export is going to read, and which may show spend that is only estimated now.
select task_key
from event_streams
where needs in ('first', 'rest') and list_has_any(scopes, (select list(scope) from reading_scopes))
