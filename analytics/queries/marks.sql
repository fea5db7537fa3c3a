SELECT name, toUnixTimestamp64Micro(at) AS microseconds FROM marks
UNION ALL
SELECT 'now', toUnixTimestamp64Micro(now64(6))
