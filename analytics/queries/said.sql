SELECT
    cityHash64(conversation_id) AS key,
    arrayStringConcat(groupArrayIf(20)(leftUTF8(text, 400), role = 'customer'), ' ') AS customer,
    arrayStringConcat(groupArrayIf(20)(leftUTF8(text, 400), role IN ('agent', 'bot')), ' ') AS agent
FROM live_turns
WHERE key IN {keys:Array(UInt64)} AND toStartOfMinute(time) IN (
    SELECT arrayJoin(timeSlots(toDateTime(start, 'UTC'), toUInt32(60 * length), toUInt32(60)))
    FROM system.one ARRAY JOIN {starts:Array(UInt32)} AS start, {lengths:Array(UInt32)} AS length
)
GROUP BY key
