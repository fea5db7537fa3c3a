-- Asked before every batch. It costs half of what a subquery for each column, one on the view `retention`, would.
SELECT
    argMaxIf(value, at, kind = 'days') AS days,
    if(days = 0, NULL, toFloat64(subtractDays(now64(6, 'UTC'), days))) AS horizon,
    groupArrayIf(value, kind = 'erased') AS erased,
    toUnixTimestamp64Micro(maxIf(at, kind = 'loaded')) AS loaded
FROM (
    SELECT 'erased' AS kind, conversation_key AS value, written_at AS at FROM erasure_rows
    WHERE conversation_key IN {keys:Array(UInt64)}
    UNION ALL
    SELECT 'days', days, written_at FROM retention_rows
    UNION ALL
    SELECT 'loaded', 0, at FROM mark_rows WHERE name = 'loaded'
)
SETTINGS max_threads = 1
