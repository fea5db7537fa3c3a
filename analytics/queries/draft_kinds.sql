SELECT kind, count() AS turns, uniqExactIf(cityHash64(conversation_id), kind = 'unanswered') AS conversations
FROM (
    -- include drafts_selected
)
GROUP BY kind
