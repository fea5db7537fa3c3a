-- By the hour before `shown`, for the baseline, and by the grain from there on.
WITH toUnixTimestamp(started) AS second
SELECT
    if(second < {shown:UInt32}, second - second % 3600, greatest(second - second % {grain:UInt32}, {shown:UInt32})) AS at,
    count() AS conversations,
    countIf(is_scored) AS scored,
    countIf(is_negative) AS negative,
    sum(s.customer_turns) AS customer_turns,
    sum(s.scored_turns) AS scored_turns
FROM (
    -- include selected
) AS s
GROUP BY at
