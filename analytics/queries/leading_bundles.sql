-- The bundle that labelled most of the conversations that started in each ten minutes.
SELECT intDiv(toUnixTimestamp(started), 600) * 600 AS at, topK(1)(s.bundle)[1] AS bundle
FROM summaries AS s
WHERE started >= toDateTime({start:UInt32}) AND started < toDateTime({end:UInt32}) AND is_scored AND s.bundle != ''
GROUP BY at
ORDER BY at
