INSERT INTO summary_rows
-- include summary_columns
FROM conversation_definition(
    every = false, run = {run:String}, after = {after:Int64}, until = {until:Int64}, named = {named:Array(String)}
)
