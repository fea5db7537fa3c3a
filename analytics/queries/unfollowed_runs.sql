-- Each promotion or undo has a mark of its own, at the turn's time up to which `summaries` follow it.
SELECT run, mark, toUnixTimestamp64Micro(m.at) AS after, toUnixTimestamp64Micro(r.until) AS until
FROM (
    SELECT run, until, concat('run ', run, ' ', state, ' ', toString(changed)) AS mark
    FROM runs
    WHERE state IN ('promoted', 'undone') AND ({run:String} = '' OR run = {run:String})
) AS r
LEFT JOIN marks AS m ON m.name = r.mark
WHERE m.at < r.until
ORDER BY mark
