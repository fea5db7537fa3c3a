-- For everything, each queue and each top intent: the conversations that started in each step of time.
SELECT
    slice,
    groupArray(at) AS at,
    groupArray(conversations) AS conversations,
    groupArray(scored) AS scored,
    groupArray(negative) AS negative,
    groupArray(all_scored) AS all_scored,
    groupArray(all_negative) AS all_negative,
    max(live) AS live
FROM (
    SELECT
        slice, at, sum(c.conversations) AS conversations, sum(c.scored) AS scored, sum(c.negative) AS negative,
        sum(c.all_scored) AS all_scored, sum(c.all_negative) AS all_negative, max(c.live) AS live
    FROM (
        SELECT
            intDiv(toUnixTimestamp(started), {step:UInt32}) AS at, queue, top_intent,
            count() AS conversations,
            countIf(is_scored AND bundle = {bundle:String}) AS scored,
            countIf(is_negative AND bundle = {bundle:String}) AS negative,
            countIf(is_scored) AS all_scored,
            countIf(is_negative) AS all_negative,
            max(written_at < started + INTERVAL 10 MINUTE) AS live
        FROM summaries
        WHERE started >= toDateTime({start:UInt32}) AND started < toDateTime({end:UInt32})
        GROUP BY at, queue, top_intent
    ) AS c
    ARRAY JOIN [['', ''], ['queue', queue], ['intent', top_intent]] AS slice
    WHERE slice[1] = '' OR slice[2] != ''
    GROUP BY slice, at
) AS s
GROUP BY slice
ORDER BY sum(s.conversations) DESC, slice
LIMIT 1000
