-- Every page asks this. A row's copies share its time, so it spares itself FINAL, which is slow to find a last row.
WITH conversation_key NOT IN (SELECT conversation_key FROM erasure_rows) AS kept
SELECT
    toUnixTimestamp((SELECT started FROM summary_rows WHERE kept AND NOT withdrawn ORDER BY started DESC LIMIT 1)) AS last,
    toUnixTimestamp((SELECT time FROM turn_rows WHERE kept AND time <= now64() ORDER BY time DESC LIMIT 1)) AS freshest,
    (SELECT toUnixTimestamp(maxOrNull(at)) FROM marks WHERE name = 'alerts') AS checked
