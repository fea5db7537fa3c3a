SELECT conversation_id, turn_id, position, role, text, language, awaiting, source, partition, offset
FROM history_rows FINAL
WHERE conversation_id IN {conversations:Array(String)}
ORDER BY conversation_id, position, precedence DESC
