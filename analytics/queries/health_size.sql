-- Copies and all, which the index alone can tell, and the first and last minute. It only shapes a sample.
WITH time >= toDateTime({start:UInt32}) AND time < toDateTime({end:UInt32}) AS within
SELECT
    (SELECT count() FROM turn_rows WHERE within) AS turns,
    ifNull((SELECT intDiv(toUnixTimestamp(time), 60) FROM turn_rows WHERE within ORDER BY time LIMIT 1), 0) AS first,
    ifNull((SELECT intDiv(toUnixTimestamp(time), 60) FROM turn_rows WHERE within ORDER BY time DESC LIMIT 1), 0) AS last
