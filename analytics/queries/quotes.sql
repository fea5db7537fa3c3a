SELECT cityHash64(conversation_id) AS key, toUnixTimestamp64Micro(time) AS at, leftUTF8(t.text, 240) AS text
FROM turns AS t
WHERE time IN (SELECT fromUnixTimestamp64Micro(arrayJoin({times:Array(Int64)})))
    AND key IN {keys:Array(UInt64)} AND role = 'customer'
ORDER BY score, position
LIMIT 1 BY key, at
