SELECT agent_id FROM live_turns AS t
WHERE role IN ('agent', 'bot') AND position <= {position:UInt32} AND
-- include of_conversations
ORDER BY position DESC
LIMIT 1
