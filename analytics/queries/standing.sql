-- Asked before every batch. Plain rows cost half of what one row of subqueries or aggregates does.
SELECT 'erased' AS kind, conversation_key AS value, 0 AS at, 0 AS now FROM erasure_rows
WHERE conversation_key IN {keys:Array(UInt64)}
UNION ALL
SELECT 'days', days, toUnixTimestamp64Micro(written_at), toUnixTimestamp64Micro(now64(6)) FROM retention_rows
UNION ALL
SELECT 'loaded', 0, toUnixTimestamp64Micro(at), 0 FROM mark_rows WHERE name = 'loaded'
SETTINGS max_threads = 1
