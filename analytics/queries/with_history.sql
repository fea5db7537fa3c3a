-- Most conversations that a worker does not hold are new, and this costs less than half of asking for their history.
SELECT DISTINCT conversation_id FROM history_rows WHERE conversation_id IN {conversations:Array(String)}
SETTINGS max_threads = 1
