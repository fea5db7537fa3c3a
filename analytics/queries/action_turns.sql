SELECT DISTINCT conversation_id AS conversation, turn_id AS turn FROM corrections WHERE
-- include of_action
