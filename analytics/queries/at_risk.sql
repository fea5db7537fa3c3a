-- include listed
FROM ongoing AS s
WHERE at_risk
    -- include filters
ORDER BY s.ended < now() - INTERVAL 5 MINUTE, round(end_score * 2), s.ended DESC, conversation_id
