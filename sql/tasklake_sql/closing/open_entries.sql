-- One row per chosen sum of spend of a month that is not closed.
select * from chosen_sums
where quarter_of(spent_at) in (select quarter from book_quarters where is_open)
