-- In the order of `history`.
SELECT conversation_id, turn_id, role, text, language
FROM history_rows FINAL
WHERE conversation_id IN {conversations:Array(String)}
QUALIFY sum(length(text)) OVER (PARTITION BY conversation_id ORDER BY position) <= 100000
ORDER BY conversation_id, position, precedence DESC
LIMIT 500 BY conversation_id
