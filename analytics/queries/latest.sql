-- include listed
FROM (
    -- include selected
    ORDER BY started DESC, conversation_id DESC
    LIMIT {skip:UInt32}, {count:UInt32}
) AS s
ORDER BY s.started DESC, conversation_id DESC
