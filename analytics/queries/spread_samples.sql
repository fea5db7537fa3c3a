INSERT INTO turn_rows
SELECT s.* REPLACE (
    p.name AS conversation_id,
    p.key AS conversation_key,
    lower(hex(sipHash128(p.name, s.position))) AS turn_id,
    toDateTime64(p.start + s.position * {pause:Float64}, 6, 'UTC') AS time,
    if(s.role = 'agent', ifNull(s.agent_id, p.agent), s.agent_id) AS agent_id,
    p.number * 1000 + s.position AS offset,
    toDateTime64(p.start + s.position * {pause:Float64}, 6, 'UTC') AS written_at
)
FROM sample_plays AS p
JOIN sample_rows AS s ON s.conversation_id = p.script
WHERE p.start + s.position * {pause:Float64} < toFloat64(now())
