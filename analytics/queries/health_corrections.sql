WITH concat({queue:String}, {channel:String}, {language:String}) != '' AS filtered
SELECT toUInt32(roundDown(toUnixTimestamp(time), {edges:Array(UInt32)})) AS at, count() AS judged, avg(changed) AS corrected
FROM judgements
WHERE time >= toDateTime({start:UInt32}) AND time < toDateTime({end:UInt32}) AND (NOT filtered OR conversation_id IN (
    SELECT conversation_id FROM summaries
    WHERE filtered AND started >= toDateTime({start:UInt32}) - INTERVAL 1 DAY AND started < toDateTime({end:UInt32})
    -- include turn_filters
))
GROUP BY at WITH ROLLUP
HAVING judged > 0
