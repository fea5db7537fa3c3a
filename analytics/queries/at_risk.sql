-- include listed
FROM ongoing AS s
WHERE at_risk
    -- include filters
ORDER BY s.ended < now() - INTERVAL 5 MINUTE, end_score, negative_turns DESC, s.ended DESC, conversation_id
