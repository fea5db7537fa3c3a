INSERT INTO summary_rows
-- include summary_columns
FROM conversation_definition(every = false, after = {after:Int64}, until = {until:Int64})
