SELECT
    toUnixTimestamp(minOrNull(started)) AS first,
    toUnixTimestamp(maxOrNull(started)) AS last,
    toUnixTimestamp(maxOrNullIf(ended, ended < now() + INTERVAL 1 MINUTE)) AS freshest,
    (SELECT toUnixTimestamp(maxOrNull(at)) FROM marks WHERE name = 'alerts') AS checked
FROM summaries
