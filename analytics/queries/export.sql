-- include listed
FROM (
    -- include selected
) AS s
ORDER BY s.started, conversation_id
