SELECT toUInt32(roundDown(toUnixTimestamp(time), {edges:Array(UInt32)})) AS at, cityHash64(conversation_id) AS key, leftUTF8(t.text, 200) AS text
FROM live_turns AS t
WHERE role = 'customer' AND isNotNull(sentiment) AND
-- include in_slots
ORDER BY cityHash64(time, position, key)
LIMIT {each:UInt32} BY at
