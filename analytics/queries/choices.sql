SELECT
    arraySort(groupUniqArray(500)(c.queue)) AS queue,
    arraySort(groupUniqArray(500)(c.channel)) AS channel,
    arraySort(groupUniqArray(500)(c.language)) AS language,
    arraySort(groupUniqArray(500)(c.top_intent)) AS intent
FROM (
    SELECT DISTINCT queue, channel, language, top_intent FROM summaries
    WHERE started >= toDateTime({start:UInt32}) AND started < toDateTime({end:UInt32})
) AS c
