-- include correction_columns
WHERE conversation_id IN {conversations:Array(String)}
ORDER BY c.written_at, action
