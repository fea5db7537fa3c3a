-- Conversations that started together are taken together, since their turns are stored side by side.
-- Few have no intent, so it takes a longer time to hold several of those.
SELECT conversation_id
FROM (
    -- include selected
)
WHERE is_scored
ORDER BY
    {unmatched_first:Bool} AND intent NOT IN ('', 'small_talk'),
    cityHash64(intDiv(toUnixTimestamp(started), if({unmatched_first:Bool}, 240, 20)), {seed:UInt64}),
    cityHash64(conversation_id, {seed:UInt64})
LIMIT {count:UInt32}
