-- Whole conversations, and those that asked in one minute together, since their turns are stored side by side.
WITH (
    SELECT groupArrayArray({count:UInt32})(turns)
    FROM (
        SELECT groupArray({each:UInt32})((time, cityHash64(turn_id))) AS turns
        FROM (
            -- include drafts_selected
        )
        WHERE kind = 'unanswered'
        GROUP BY cityHash64(conversation_id) AS key
        ORDER BY cityHash64(toStartOfMinute(min(time))), key
        LIMIT {count:UInt32}
    )
) AS asked
SELECT conversation_id, turn_id, toFloat64(t.time) AS time, leftUTF8(t.text, {characters:UInt32}) AS text, language
FROM live_turns AS t
WHERE t.time IN (SELECT arrayJoin(asked).1) AND cityHash64(turn_id) IN (SELECT arrayJoin(asked).2)
