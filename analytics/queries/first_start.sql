SELECT toUnixTimestamp(min(started)) AS first FROM (SELECT started FROM summaries ORDER BY started LIMIT 1)
