SELECT outcome, groupArray(offset - {first:UInt64}) AS offsets
FROM records
WHERE source = {source:String} AND partition = {partition:UInt32} AND offset >= {first:UInt64} AND offset < {end:UInt64}
GROUP BY outcome
