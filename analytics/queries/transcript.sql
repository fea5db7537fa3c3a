SELECT toFloat64(t.time) AS time, role, agent_id, text, sentiment, score, arrayStringConcat(t.intent, '/') AS intent, language
FROM turns AS t
WHERE conversation_id = {conversation:String}
ORDER BY t.time, position
