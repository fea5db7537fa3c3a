SELECT * FROM (
    SELECT
        cityHash64(conversation_id) AS key,
        toString({by:Identifier}) AS name,
        toUnixTimestamp(toStartOfMinute(started)) AS minute,
        least(dateDiff('minute', started, ended), 30) AS minutes
    FROM (
        -- include selected
    )
    WHERE name IN {names:Array(String)}
    ORDER BY key
    LIMIT 5000
)
ORDER BY key
LIMIT {each:UInt32} BY name
