-- The table that is sorted by conversation tells where to look in those that are sorted by time.
conversation_id IN {conversations:Array(String)}
    AND t.time IN (SELECT time FROM history_rows WHERE conversation_id IN {conversations:Array(String)})
