WITH (SELECT started FROM summaries ORDER BY started DESC LIMIT 1) AS latest
SELECT
    toUnixTimestamp(latest) AS last,
    (
        SELECT toUnixTimestamp(maxOrNull(time)) FROM live_turns
        WHERE time >= least(assumeNotNull(latest), now() - INTERVAL 10 MINUTE) AND time <= now64()
    ) AS freshest,
    (SELECT toUnixTimestamp(maxOrNull(at)) FROM marks WHERE name = 'alerts') AS checked
