-- Conversations that started together are taken together, since their turns are stored side by side.
SELECT * EXCEPT lot FROM (
    SELECT
        cityHash64(conversation_id) AS key,
        intHash64(intDiv(toUnixTimestamp(started), 20)) AS lot,
        toString({by:Identifier}) AS name,
        toUnixTimestamp(toStartOfMinute(started)) AS minute,
        least(dateDiff('minute', started, ended), 30) AS minutes
    FROM (
        -- include selected
    )
    WHERE name IN {names:Array(String)}
    ORDER BY lot, key
    LIMIT 5000
)
ORDER BY lot, key
LIMIT {each:UInt32} BY name
