SELECT partition, first_offset AS first, last_offset + 1 AS end
FROM losses
WHERE source = {source:String}
    AND noticed >= fromUnixTimestamp64Micro({since:Int64}) AND noticed < fromUnixTimestamp64Micro({until:Int64})
