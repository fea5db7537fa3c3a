-- The second from which on the selection holds `count` conversations.
SELECT ifNull(toUnixTimestamp(minOrNull(started)), {start:UInt32}) AS start_second
FROM (
    -- include selected
    ORDER BY started DESC
    LIMIT {count:UInt32}
)
