SELECT conversation_id, max(s.turns) AS turns, argMax(s.state, s.turns) AS state
FROM snapshot_rows AS s
WHERE conversation_id IN {conversations:Array(String)} AND maker = {maker:String}
GROUP BY conversation_id
