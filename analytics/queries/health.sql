-- An `at` of 0 stands for all points, and an empty `bundle` for all bundles.
SELECT
    toUInt32(roundDown(toUnixTimestamp(time), {edges:Array(UInt32)})) AS at, bundle, count() AS turns,
    toFloat64(min(time)) AS first, toFloat64(max(time)) AS last,
    avg(h.sentiment_confidence) AS sentiment_confidence, avg(h.intent_confidence) AS intent_confidence,
    avg(h.no_intent) AS no_intent, avg(h.unscored) AS unscored
FROM turn_health AS h
WHERE
-- include in_slots
GROUP BY at, bundle WITH CUBE
HAVING turns > 0
