SELECT greatest(max(next), {first_offset:UInt64}) AS first_offset
FROM (
    SELECT source, partition, offset + 1 AS next FROM turn_rows
    UNION ALL
    SELECT source, partition, offset + 1 FROM skipped_rows
    UNION ALL
    SELECT source, partition, last_offset + 1 FROM lost_rows
)
WHERE source = {source:String} AND partition = {partition:UInt32} AND next <= {last_offset:UInt64} + 1
