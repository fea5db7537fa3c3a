SELECT toFloat64(t.time) AS time, role, agent_id, text, sentiment, score, intent, topic, queue, channel, language, attributes
FROM turns AS t
WHERE conversation_id = {conversation:String}
ORDER BY t.time, position
