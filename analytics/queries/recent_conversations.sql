-- Counted back from the last conversation, so that an export of last year has recent traffic too.
SELECT conversation_id
FROM summaries
WHERE is_scored
    AND started > (SELECT max(started) FROM summary_rows WHERE started <= now() AND NOT withdrawn) - toIntervalDay({days:UInt32})
    AND NOT
-- include held_out
ORDER BY cityHash64(conversation_id)
LIMIT {most:UInt32}
