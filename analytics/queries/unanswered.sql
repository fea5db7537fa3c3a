-- Whole conversations, and those that asked in one minute together, since their turns are stored side by side.
SELECT conversation_id, turn_id, toFloat64(t.time) AS time, leftUTF8(t.text, {characters:UInt32}) AS text, language
FROM live_turns AS t
WHERE (t.time, turn_id) IN (
    SELECT asked.1, asked.2
    FROM (
        SELECT groupArray({each:UInt32})((time, turn_id)) AS turns
        FROM (
            -- include drafts_selected
        )
        WHERE kind = 'unanswered'
        GROUP BY cityHash64(conversation_id) AS key
        ORDER BY cityHash64(toStartOfMinute(min(time))), key
        LIMIT {count:UInt32}
    )
    ARRAY JOIN turns AS asked
    LIMIT {count:UInt32}
)
