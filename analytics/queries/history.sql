SELECT conversation_id, turn_id, position, role, text, language, awaiting, source, partition, offset
FROM history_rows FINAL
WHERE conversation_id IN {conversations:Array(String)}
ORDER BY conversation_id, position, precedence DESC
SETTINGS max_threads = 1 -- It reads a few rows of each part, and waking threads for that costs more than the reading.
