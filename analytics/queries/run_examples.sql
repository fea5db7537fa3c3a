SELECT toString(t.turn_id) AS turn_id, conversation_id, leftUTF8(t.text, 240) AS text
FROM live_turns AS t
WHERE time IN (SELECT fromUnixTimestamp64Micro(arrayJoin({times:Array(Int64)}))) AND t.turn_id IN {ids:Array(String)}
