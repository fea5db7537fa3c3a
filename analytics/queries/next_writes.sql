-- Where a step of about `most` rows ends. Counting by the second spares sorting a large backlog.
SELECT toUnixTimestamp64Micro(max(last)) AS until, sum(written) AS rows
FROM (
    SELECT max(at) AS last, count() AS written, sum(written) OVER (ORDER BY last) - written AS before
    FROM changed_conversations(run = {run:String}, after = {after:Int64}, until = {until:Int64})
    GROUP BY toStartOfSecond(at)
)
WHERE before < {most:UInt32}
