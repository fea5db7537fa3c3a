-- Where the turns of a range stand in the topic, and how many of them are before `held`, each partition's first offset.
SELECT
    partition,
    offset >= {held:Array(UInt64)}[partition + 1] AS is_held,
    count() AS turns,
    min(offset) AS first,
    max(offset) + 1 AS end,
    toUnixTimestamp64Micro(min(time)) AS since,
    toUnixTimestamp64Micro(max(time)) AS until
FROM live_turns
WHERE source = {source:String}
    AND time >= fromUnixTimestamp64Micro({since:Int64}) AND time < fromUnixTimestamp64Micro({until:Int64})
    AND
-- include to_replay
GROUP BY partition, is_held
ORDER BY partition
