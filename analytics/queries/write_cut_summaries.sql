-- For the conversations that retention has left in part.
INSERT INTO summary_rows
-- include summary_columns
FROM conversation_definition(every = true, run = '', after = 0, until = 0, named = [])
WHERE conversation_id IN (
    SELECT conversation_id FROM summary_rows
    WHERE started < fromUnixTimestamp64Micro({horizon:Int64}) AND ended >= fromUnixTimestamp64Micro({horizon:Int64})
)
