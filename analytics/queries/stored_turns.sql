SELECT conversation_key AS key, uniqExact(turn_id) AS turns
FROM turn_rows
WHERE conversation_key IN {keys:Array(UInt64)}
GROUP BY key
