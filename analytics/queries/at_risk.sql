-- include listed
FROM (
    -- include selected
) AS s
WHERE at_risk AND s.ended >= toDateTime({since:UInt32})
ORDER BY end_score, negative_turns DESC, s.ended DESC, conversation_id
