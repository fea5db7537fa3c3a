-- Where a step of about `most` rows ends. Counting by the second spares sorting a large backlog.
SELECT toUnixTimestamp64Micro(max(last)) AS until, sum(written) AS rows
FROM (
    SELECT max(written_at) AS last, count() AS written, sum(written) OVER (ORDER BY last) - written AS before
    FROM turn_rows
    WHERE written_at > fromUnixTimestamp64Micro({after:Int64}) AND written_at <= fromUnixTimestamp64Micro({until:Int64})
    GROUP BY toStartOfSecond(written_at)
)
WHERE before < {most:UInt32}
