-- Each stint is set against the mean change of all stints that began at the same level of sentiment.
SELECT
    role,
    agent_id,
    sum(stints) AS handled,
    sum(n) AS measured,
    sum(entries) / nullIf(measured, 0) AS entry_score,
    sum(changes) / nullIf(measured, 0) AS change,
    sum(changes - n * usual) / nullIf(measured, 0) AS lift,
    if(
        measured > 1,
        1.96 * sqrt(greatest(sum(squares - 2 * usual * changes + n * usual * usual) - measured * lift * lift, 0) / (measured - 1) / measured),
        NULL
    ) AS margin
FROM (
    SELECT
        role, agent_id, count() AS stints, count(change) AS n,
        ifNull(sumIf(entry_score, isNotNull(change)), 0) AS entries,
        ifNull(sum(change), 0) AS changes,
        ifNull(sum(change * change), 0) AS squares,
        sum(changes) OVER level / greatest(sum(n) OVER level, 1) AS usual
    FROM stints
    WHERE started >= toDateTime({start:UInt32}) AND started < toDateTime({end:UInt32})
        -- include filters
    GROUP BY role, agent_id, entry_level
    WINDOW level AS (PARTITION BY entry_level)
)
GROUP BY role, agent_id
ORDER BY lift DESC, role, agent_id
